"""Finding the things in a photo that someone might sketch, from its deep features."""

import numpy as np

from photograft.values import Array
from photograft.values.vectors import normalised

_FEWEST_PATCHES = 3
_SPATIAL_WEIGHT = 0.3
"""How much lying a whole photo apart adds to the cosine distance of two patches."""
_MOST_OVERLAP = 0.3
_SPATIAL_WEIGHT_IN_REGIONS = 0.1


def things(patches: Array, most: int) -> list[Array]:
    """Masks on the grid of patches, the most thing-like first, that hardly overlap.

    Patches are clustered into a tree. A thing is a branch that stays apart from the rest for
    long, is not tiny, and keeps off the photo's border, as backgrounds do not.
    """
    from scipy.cluster.hierarchy import linkage

    rows, columns, _ = patches.shape
    cosine, spatial = _distances(patches)
    tree, leaves = linkage(cosine + _SPATIAL_WEIGHT * spatial, "average"), rows * columns
    members, merged_at = list(np.eye(leaves, dtype=bool)), np.zeros(2 * leaves - 1)
    for first, second, distance, _ in tree:
        members.append(members[int(first)] | members[int(second)])
        merged_at[[int(first), int(second)]] = distance
    branches = np.array(members[leaves:-1]).reshape(-1, rows, columns)
    persistence = merged_at[leaves:-1] - tree[:-1, 2]
    sizes = branches.sum(axis=(1, 2))
    rim = np.pad(np.zeros((rows - 2, columns - 2), bool), 1, constant_values=True)
    on_rim = branches[:, rim].sum(axis=1) / np.sqrt(sizes)
    scores = persistence * np.sqrt(sizes) * np.exp(-on_rim) * (sizes >= _FEWEST_PATCHES)
    found: list[Array] = []
    while len(found) < most and scores.max() > 0:
        found.append(branches[scores.argmax()])
        shared = (branches & found[-1]).sum(axis=(1, 2))
        scores[shared > _MOST_OVERLAP * np.minimum(sizes, found[-1].sum())] = 0
    return found


def regions_of(patches: Array, most: int) -> Array:
    """Masks (regions, rows, columns) that divide the grid of patches, by Ward's clustering."""
    from scipy.cluster.hierarchy import fcluster, linkage

    cosine, spatial = _distances(patches)
    tree = linkage(np.sqrt(cosine + _SPATIAL_WEIGHT_IN_REGIONS * spatial**2), "ward")
    labels = fcluster(tree, most, "maxclust").reshape(patches.shape[:2])
    return np.array([labels == label for label in np.unique(labels)])


def _distances(patches: Array) -> tuple[Array, Array]:
    """The cosine and the spatial distance of every two patches, in SciPy's condensed form."""
    from scipy.spatial.distance import pdist, squareform

    rows, columns, _ = patches.shape
    vectors = normalised(patches.reshape(rows * columns, -1))
    places = np.indices((rows, columns)).reshape(2, -1).T / max(rows, columns)
    return np.maximum(squareform(1 - vectors @ vectors.T, checks=False), 0), pdist(places)
