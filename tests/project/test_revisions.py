"""A step's output cannot change unless its revision does. tests/support/revisions.py says how to renew the pins."""

import pytest
import revisions

pytestmark = pytest.mark.whole


def test_every_action_gives_its_pinned_output(tmp_path):
    found = revisions.exact_pins(tmp_path)
    assert revisions.actions() == set(found), "each action needs a recipe in tests/pins/recipes that uses it"
    revisions.check(revisions.EXACT, found)


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({}, ([], [])),
        ({"outputs": {"case": "other"}}, (["action"], [])),
        ({"outputs": {"case": "other"}, "revision": 2}, ([], ["action"])),
        ({"revision": 2}, ([], ["action"])),
        ({"outputs": {"other input": "other"}}, ([], ["action"])),
        ({"outputs": {"case": "other"}, "libraries": {"library": "2"}}, ([], [])),
    ],
)
def test_an_output_and_its_revision_change_together(change, verdict):
    pin = {"revision": 1, "libraries": {"library": "1"}, "outputs": {"case": "output"}}
    assert revisions.compare({"action": pin}, {"action": pin | change}) == verdict
