"""Teaching.

`dark-sky` is taught its selection and a slider on landscapes scaled to 600 x 900, from an empty
cache. Then a new macro with the first 20 lessons, all cached, is given the 21st and refitted; the
figure is the median over three such photos.
"""

from statistics import median

import PIL.Image

import photograft
from tests.benchmarks.measure import scratch, seconds, table
from tests.support import photos


def make_lessons(folder, count):
    """Past the number of landscapes they come again, cropped differently."""
    sources = photos("landscapes/images")
    for kind in ("photos", "masks"):
        (folder / kind).mkdir()
    for number in range(count):
        source, trim = sources[number % len(sources)], 10 * (number // len(sources))
        mask = PIL.Image.open(source.parents[1] / "masks" / f"{source.stem}.png")
        box = trim, trim, *mask.size
        photo = PIL.Image.open(source).convert("RGB").resize((900, 600), box=box)
        photo.save(folder / "photos" / f"{number:03}.jpg", quality=92)
        sky = mask.point(lambda level: 255 * (level == 255)).resize((900, 600), box=box)
        sky.save(folder / "masks" / f"{number:03}.png")
    return sorted((folder / "photos").iterdir())


def teach(macro, lessons):
    for photo in lessons:
        mask, gamma = photo.parents[1] / "masks/{stem}.png", 0.5 + int(photo.stem) % 7 / 30
        macro.teach(photo, {"selection": mask, "gamma": gamma})
    macro.fit()


if __name__ == "__main__":
    with scratch() as folder:
        lessons = make_lessons(folder, 24)
        cold = seconds(teach, photograft.load("dark-sky"), [*lessons[:20], lessons[23]])
        times = []
        for photo in lessons[20:23]:
            teach(macro := photograft.load("dark-sky"), lessons[:20])
            times.append(seconds(teach, macro, [photo]))
    one = median(times)
    table(
        ("Work", "Figure"),
        [
            ("21 lessons, cold", f"{cold:.1f} s"),
            ("Adding the 21st", f"{one:.2f} s, 1/{cold / one:.0f} of that"),
        ],
    )
