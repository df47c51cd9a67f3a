import threading

from labelspace.progress import kept_moving


def test_a_step_that_cannot_report_still_moves_and_never_goes_back():
    heard, enough = [], threading.Event()

    def note(stage, done, total):
        heard.append(done / (total or 1))
        if len(heard) == 3:
            enough.set()

    with kept_moving(note) as report:
        report("Exporting", 0, None)
        assert enough.wait(60)
        report("Exporting", 0, None)
    assert 0 == heard[0] < heard[1] < heard[2] <= heard[-1] < 1
