"""Each field and constant of a stand-in is also in the real interface, with the same type and value."""

from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory
from rosidl_adapter.parser import parse_message_string

STAND_INS = Path(__file__).parents[1] / "stand_ins"
INTERFACES = sorted(path.relative_to(STAND_INS) for path in STAND_INS.glob("*/[ams]*/*.*"))


def parse_members(package, path):
    """For each part: a message has one, a service two, and an action three."""
    parts = (parse_message_string(package, path.stem, text) for text in path.read_text().split("---"))
    return [
        {(field.name, str(field.type)) for field in part.fields} | {(c.name, c.type, c.value) for c in part.constants}
        for part in parts
    ]


@pytest.mark.parametrize("interface", INTERFACES, ids=str)
def test_a_stand_in_matches_the_real_interface(interface):
    package, *inside = interface.parts
    real = parse_members(package, Path(get_package_share_directory(package), *inside))
    for stand_in, upstream in zip(parse_members(package, STAND_INS / interface), real, strict=True):
        assert stand_in <= upstream
