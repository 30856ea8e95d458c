import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidtarget.audience import bands
from vidtarget.audience.bands import PLATFORM_BANDS, THESIS_BANDS, Band
from vidtarget.audience.base import complete, default_base

COLUMNS = bands.column_names()


def test_columns_parse_back_and_others_do_not():
    assert [str(bands.parse_column(name)) for name in COLUMNS] == COLUMNS
    assert (COLUMNS[0], COLUMNS[-1]) == ("female:13-17", "male:65+")
    assert not any(map(bands.parse_column, ["cluster:1", "female", "male:24-18", "male:120+"]))


def test_a_range_across_bands_is_apportioned_by_years():
    weights = bands.target_weights([*COLUMNS, "cluster:1"], ages=Band(20, 40), genders=["male"])
    assert weights == pytest.approx([0] * 7 + [0, 5 / 7, 1, 6 / 10, 0, 0, 0] + [0])


@given(st.integers(13, 94))
def test_two_ranges_that_meet_hold_everyone(age):
    younger, older = (bands.target_weights(COLUMNS, ages=b) for b in (Band(13, age), Band(age + 1)))
    assert younger + older == pytest.approx(1)


def test_the_thesis_bands_merge_exactly_into_the_platforms():
    profile = np.arange(16.0)
    assert bands.merged_bands(THESIS_BANDS, PLATFORM_BANDS) == list(PLATFORM_BANDS)
    assert bands.merged_bands(THESIS_BANDS, PLATFORM_BANDS[1:]) == list(PLATFORM_BANDS[1:])
    merged = bands.reband(profile, bands.column_names(THESIS_BANDS), PLATFORM_BANDS)
    assert merged == pytest.approx([0, 1, 2, 3, 4, 5, 13, 8, 9, 10, 11, 12, 13, 29])


def test_shares_by_gender_and_age():
    columns, profile = bands.column_names(PLATFORM_BANDS[1:3]), np.array([0.1, 0.2, 0.3, 0.4])
    assert bands.by_gender(profile, columns) == pytest.approx([0.3, 0.7])
    assert bands.by_age(profile, columns) == pytest.approx([0.4, 0.6])
    assert bands.mean_age(profile, columns) == pytest.approx(0.4 * 21 + 0.6 * 29.5)
    assert not bands.covers(columns, bands.MINORS)


def test_a_missing_band_gets_the_default_share_and_the_rest_keep_their_ratios():
    adults = np.arange(1.0, 13) / 78
    filled = complete(adults[None], bands.column_names(PLATFORM_BANDS[1:]), PLATFORM_BANDS)[0]
    filled, default = filled.reshape(2, 7), default_base().reshape(2, 7)
    assert filled[:, 0].sum() == pytest.approx(default[:, 0].sum(), abs=0.005)
    assert filled[:, 1:].ravel() / filled[:, 1:].sum() == pytest.approx(adults)


def test_genders_alone_get_the_default_ages():
    filled = complete(np.array([[0.2, 0.8]]), ["female:13+", "male:13+"], PLATFORM_BANDS)
    default = default_base().reshape(2, 7)
    expected = default / default.sum(axis=1, keepdims=True) * [[0.2], [0.8]]
    assert filled[0] == pytest.approx(expected.ravel())
