"""A polygonal footprint as a collision mesh."""

from husky_coach_core.config.robot import Corners


def build_footprint_mesh(corners: Corners, height: float) -> str:
    """ASCII STL text of a prism centred on z = 0. `corners` are convex and counter-clockwise."""
    bottom, top = ([(x, y, z) for x, y in corners] for z in (-height / 2, height / 2))
    facets = []
    for index, (x, y) in enumerate(corners):
        previous_x, previous_y = corners[index - 1]
        normal = y - previous_y, previous_x - x, 0.0
        facets.append((normal, bottom[index - 1], bottom[index], top[index]))
        facets.append((normal, bottom[index - 1], top[index], top[index - 1]))
        if index >= 2:
            facets.append(((0.0, 0.0, 1.0), top[0], top[index - 1], top[index]))
            facets.append(((0.0, 0.0, -1.0), bottom[0], bottom[index], bottom[index - 1]))
    lines = ["solid footprint"]
    for normal, *vertices in facets:
        lines += ["facet normal {:f} {:f} {:f}".format(*normal), "outer loop"]
        lines += [*("vertex {:f} {:f} {:f}".format(*vertex) for vertex in vertices), "endloop", "endfacet"]
    return "\n".join([*lines, "endsolid footprint", ""])
