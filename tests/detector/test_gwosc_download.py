import numpy as np
import pytest
from gwosc_server import Event, serve_gwosc, write_gwosc_hdf5

from wavesmith._util.errors import InputError
from wavesmith.detector.files.gwosc_download import fetch_event
from wavesmith.detector.files.strain import read_strain

GPS = 1242442967.4
LEVELS = {"H1": 1e-21, "L1": -2e-21, "V1": 3e-21}


@pytest.fixture
def events(tmp_path):
    files = {
        detector: write_gwosc_hdf5(tmp_path / f"{detector}.h5", np.full(512, level), 1242442951, 16, detector)
        for detector, level in LEVELS.items()
    }
    return {"GW190521": Event(GPS, files), "GW230529_181500": Event(GPS, files, bulk_only=True)}


@pytest.fixture
def use(tmp_path, monkeypatch):
    from gwosc.api.v2 import JSON_CACHE

    def point_at(server):
        JSON_CACHE.clear()  # an earlier test's server may have had the same port
        for name, value in server.environment(tmp_path / "cache").items():
            monkeypatch.setenv(name, value)

    return point_at


@pytest.fixture
def server(events, use):
    with serve_gwosc(events) as running:
        use(running)
        yield running


def levels(files):
    return {detector: read_strain(file, detector).samples[0] for detector, file in files.items()}


@pytest.mark.parametrize("name", ["gw190521", "GW230529_181500"])
def test_each_detector_gets_its_own_file(server, name):
    gps, files, _ = fetch_event(name)
    assert (gps, levels(files)) == (GPS, LEVELS)


def test_an_event_near_the_end_of_a_long_file(tmp_path, use):
    events, boundary = {}, 1_400_000_000
    for name, gps, start in (("GW2", boundary + 9, boundary), ("GW1", boundary - 1.6, boundary - 4096)):
        clock = start + np.arange(4096 * 4) / 4  # each sample holds its own time
        events[name] = Event(gps, {"L1": write_gwosc_hdf5(tmp_path / name, clock, start, 4, "L1")}, True)
    with serve_gwosc(events) as server:
        use(server)
        strain = read_strain(fetch_event("GW1")[1]["L1"], "L1")
    assert strain.start_gps == boundary - 34
    np.testing.assert_array_equal(strain.samples, strain.start_gps + np.arange(64 * 4) / 4)


def test_without_network_the_cache_serves_and_other_events_fail(events, use):
    with serve_gwosc(events) as server:
        use(server)
        first = fetch_event("GW190521")
    assert fetch_event("GW190521") == first
    with pytest.raises(InputError, match=r"no connection.*--strain"):
        fetch_event("GW230529_181500")


def test_an_unknown_name(server):
    with pytest.raises(InputError, match="GW000000: GWOSC has no such event"):
        fetch_event("GW000000")
    with pytest.raises(InputError, match="not the name of an event"):
        fetch_event("../GW190521")


@pytest.fixture
def pauses_s(monkeypatch):
    pauses = []
    monkeypatch.setattr("wavesmith.detector.files.gwosc_session.sleep", pauses.append)
    return pauses


@pytest.mark.parametrize(("retry_after", "expected_s"), [("7", [7, 7]), (None, [1, 2]), ("soon", [1, 2])])
def test_a_busy_server_is_asked_again_for_queries_and_files(server, pauses_s, retry_after, expected_s):
    server.busy, server.retry_after = [429, 503], retry_after
    assert levels(fetch_event("GW190521")[1]) == LEVELS
    assert pauses_s == expected_s * len(set(server.requests))


@pytest.mark.parametrize(("status", "asked"), [(503, 5), (429, 5), (500, 1), (403, 1)])
def test_a_failing_server_is_given_up(server, pauses_s, status, asked):
    server.status = status
    with pytest.raises(InputError, match=str(status)):
        fetch_event("GW190521")
    assert (len(server.requests), len(pauses_s)) == (asked, asked - 1)


def test_nobody_waits_an_hour(server, pauses_s):
    server.busy, server.retry_after = [429], "3600"
    with pytest.raises(InputError, match="asks to wait 3600 s"):
        fetch_event("GW190521")
    assert pauses_s == []


def test_only_the_chosen_detectors_are_downloaded(server):
    def downloads():
        return [address.split("/")[3] for address in server.requests if address.startswith("/files")]

    assert list(fetch_event("GW190521", ["l1", "H1"])[1]) == downloads() == ["H1", "L1"]
    assert list(fetch_event("GW190521")[1]) == downloads() == ["H1", "L1", "V1"]
    with pytest.raises(InputError, match=r"no strain of K1\. Choose among H1, L1, V1"):
        fetch_event("GW190521", ["H1", "K1"])


def spoil_virgo(events, second, gap=False, quality=127, injections=31, seconds=32):
    """The trigger lies in second 16."""
    samples, masks = np.full((seconds, 16), LEVELS["V1"]), np.tile([127, 31], (seconds, 1))
    samples[second], masks[second] = np.nan if gap else samples[second], (quality, injections)
    write_gwosc_hdf5(events["GW190521"].files["V1"], samples.ravel(), 1242442951, 16, "V1", *masks.T)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"second": 16, "gap": True}, "has a gap"),
        ({"second": 16, "gap": True, "quality": 0, "injections": 0}, "has no data from GPS 1242442967 to"),
        ({"second": 15, "quality": 0b1110001}, "CBC_CAT1"),
        ({"second": 16, "injections": 0b11110}, "hardware injection of a binary"),
        ({"second": 0, "seconds": 10}, "has no strain"),
    ],
)
def test_a_detector_that_is_unusable_at_the_trigger(events, use, fault, cause):
    spoil_virgo(events, **fault)
    with serve_gwosc(events) as server:
        use(server)
        _, files, (remark,) = first = fetch_event("GW190521")
    assert list(files) == ["H1", "L1"]
    assert remark.startswith("V1 is left out") and cause in remark
    assert fetch_event("GW190521") == first
    with pytest.raises(InputError, match=f"V1 .*{cause}.*--detectors H1,"):
        fetch_event("GW190521", ["H1", "V1"])


def test_a_listed_detector_without_strain(server, events):
    events["GW1"] = Event(GPS + 1000, {}, unreleased=("K1",))
    with pytest.raises(InputError, match="K1 has no strain"):
        fetch_event("GW1")
    events["GW2"] = Event(GPS, events["GW190521"].files, unreleased=("K1",))
    _, files, (remark,) = fetch_event("GW2")
    assert levels(files) == LEVELS and remark.startswith("K1 is left out")


def test_a_flag_away_from_the_trigger_costs_only_its_second(server, events):
    spoil_virgo(events, second=5, injections=0b11101)
    _, files, (remark,) = fetch_event("GW190521")
    assert "V1 holds a hardware injection of a burst from GPS 1242442956 to 1242442957" in remark
    gaps = np.isnan(read_strain(files["V1"], "V1").samples)
    np.testing.assert_array_equal(np.flatnonzero(gaps), np.arange(80, 96))


def test_a_lesser_flag_at_the_trigger_is_told(server, events):
    spoil_virgo(events, second=16, quality=0b1111011, injections=0b10111)
    _, files, (remark,) = fetch_event("GW190521")
    assert "CBC_CAT2" in remark and np.isfinite(read_strain(files["V1"], "V1").samples).all()


def test_a_broken_download_leaves_nothing_behind(server, tmp_path):
    server.cut_downloads = True
    with pytest.raises(InputError, match="did not deliver"):
        fetch_event("GW190521")
    assert [file for file in (tmp_path / "cache").rglob("*") if file.is_file()] == []
    server.cut_downloads = False
    assert levels(fetch_event("GW190521")[1]) == LEVELS


def test_a_page_in_place_of_strain_is_not_cached(server, events, tmp_path):
    events["GW190521"].files["H1"].write_text("<html>Log in to this network</html>")
    with pytest.raises(InputError, match="is not H1's strain"):
        fetch_event("GW190521")
    assert list((tmp_path / "cache").rglob("*.hdf5")) == []


def test_a_damaged_cache_is_filled_again(server):
    fetch_event("GW190521")[1]["L1"].write_bytes(b"cut")
    assert levels(fetch_event("GW190521")[1]) == LEVELS
