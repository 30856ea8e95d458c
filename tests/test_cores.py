import threading

from vidtarget.cores import map_ahead


def test_closing_a_stream_does_not_wait_for_its_threads():
    started, release, finished = (threading.Event() for _ in range(3))

    def work(item):
        if item:
            started.set()
            release.wait(10)
            finished.set()
        return item

    stream = map_ahead(work, range(20), 2)
    assert next(stream) == 0 and started.wait(10)
    stream.close()
    assert not finished.is_set()
    release.set()
