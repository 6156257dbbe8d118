import cv2
import numpy as np
import pytest

from photograft.samples import sample_photos


@pytest.fixture
def library(tmp_path):
    """A folder of five small photos."""
    (folder := tmp_path / "séance 写真 {stem}").mkdir()
    for name in ("cat", "coffee", "rocket", "astronaut", "pagoda"):
        photo = cv2.imread(str(sample_photos()[name]))
        small = cv2.resize(photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        (folder / f"{name}.jpg").write_bytes(cv2.imencode(".jpg", small)[1])
    return folder


@pytest.fixture
def tracing(tmp_path):
    """Makes a sketch file of a photo's strongest edges, found otherwise than the index does."""

    def trace(photo, scale=1.0, margin=0):
        from skimage.feature import canny

        grey = cv2.imdecode(np.fromfile(photo, np.uint8), cv2.IMREAD_GRAYSCALE)
        lines = canny(grey, 2.5, 0.8, 0.9, use_quantiles=True) * np.uint8(255)
        lines = cv2.resize(cv2.dilate(lines, np.ones((2, 2))), None, fx=scale, fy=scale)
        path = tmp_path / f"{photo.stem}-{scale}.png"
        cv2.imwrite(str(path), 255 - np.pad(lines, ((margin, 0), (3 * margin, 0))))
        return path

    return trace
