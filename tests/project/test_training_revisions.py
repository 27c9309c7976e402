"""What the toolkits learn cannot change unless the training's revision does. See tests/support/revisions.py."""

import pytest
import revisions

pytestmark = pytest.mark.toolkits


def test_trainings_give_their_pinned_losses_and_weights(toolkit_python, tmp_path):
    revisions.check(revisions.REAL, revisions.real_pins(tmp_path))
