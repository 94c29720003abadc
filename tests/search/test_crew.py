import threading

import pytest

from indicxlit_hf.search.crew import Crew


@pytest.mark.parametrize("size", [1, 2, 5])
def test_results_come_in_order_from_that_many_threads_at_once(size):
    together, threads = threading.Barrier(size, timeout=30), set()

    def job(number):
        threads.add(threading.current_thread())
        together.wait()
        return -number

    with Crew(size) as crew:
        first, second = crew.map(job, range(3 * size)), crew.map(job, range(size))
        assert (list(second), list(first)) == ([-n for n in range(size)], [-n for n in range(3 * size)])
    assert len(threads) == size and [each for each in threads if each.is_alive()] == [threading.current_thread()]


@pytest.mark.parametrize("size", [1, 3])
def test_a_failed_job_fails_its_own_result(size):
    with Crew(size) as crew:
        results = crew.map(lambda number: 6 // number, [3, 2, 0, 1])
        assert (next(results), next(results)) == (2, 3)
        with pytest.raises(ZeroDivisionError):
            next(results)


def test_an_interruption_drops_the_jobs_that_wait():
    done = []

    def job(number):
        done.append(number)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Crew(1) as crew:
        list(crew.map(job, range(9)))
    assert done == [0]
