import pytest

from hang_assets.sources.origins import platform_and_labels


@pytest.mark.parametrize(
    ("typed", "platform"), [("macOS", "Darwin"), ("android", "Android"), ("Win32", "Windows"), ("Haiku", "Haiku")]
)
def test_a_platform_has_one_name_however_it_is_typed(typed, platform):
    assert platform_and_labels((("platform", typed),), None) == (platform, None)
