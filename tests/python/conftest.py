import os

import pytest

import syncline


@pytest.fixture
def real_gpu():
    if why := syncline.hardware().why_no_gpu:
        assert "SYNCLINE_REQUIRE_GPU" not in os.environ, why
        pytest.skip(why)
