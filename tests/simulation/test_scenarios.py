"""Bad days, in simulated time, on the template's defaults unless a test says otherwise."""

from bisect import bisect

import pytest

from tests.simulation.clock import START
from tests.simulation.soak import SHAPES, run_seed
from tests.simulation.world import World

HOUR, DAY = 3600, 86_400
BOTH_KINDS = pytest.mark.parametrize("fifo", [False, True], ids=["standard", "fifo"])


def outage(world, answer, seconds):
    healthy, world.service = world.service, lambda jobs: (0.01, answer)
    world.clock.run(seconds)
    world.service = healthy


def dead_lettered(world):
    return [job for job in world.ledger.jobs if job.was_dead_lettered]


def busiest_second(times):
    return max(bisect(times, time + 0.999) - index for index, time in enumerate(times))


@pytest.mark.parametrize("seed", range(len(SHAPES)))
def test_no_promise_breaks_under_faults(seed):
    counts = run_seed(seed, 1000)
    assert counts["dead-lettered"]
    assert counts["redriven"]


@BOTH_KINDS
@pytest.mark.parametrize(("answer", "waiting"), [("refused", 10_000), (503, 10_000), (429, 1000), ("refused", 1)])
def test_a_day_long_outage_needs_no_person_and_makes_no_dead_letter(fifo, answer, waiting):
    world = World(fifo=fifo)
    world.send(waiting)
    outage(world, answer, DAY)
    assert len(world.request_times) < DAY / 2
    world.run_until_empty(within=HOUR / 2)
    assert not world.undelivered()
    assert not dead_lettered(world)


def test_the_brake_holds_within_a_minute():
    world = World()
    world.send(10_000)
    outage(world, 429, 600)
    assert len(world.request_times) - bisect(world.request_times, START + 10) < 590
    assert bisect(world.request_times, START + 60) - bisect(world.request_times, START + 10) < 50


@pytest.mark.parametrize("waiting", [10_000, 20])
def test_a_day_of_502_is_mended_by_retries_and_the_schedule(waiting):
    world = World()
    world.send(waiting)
    outage(world, 502, DAY)
    world.clock.run(3 * DAY)
    assert not world.undelivered()
    assert not world.dlq.messages


def test_an_outage_longer_than_retention_ends_in_the_dlq_with_a_reason():
    world = World(RedriveInterval=0, RetentionPeriod=4 * DAY)
    world.send(3000)
    outage(world, "refused", 5 * DAY)
    assert len(world.dlq.messages) == 3000
    assert not world.ledger.removals["expired"]


@pytest.mark.parametrize(("new_sandboxes", "most_dead"), [(0, 0), (1, 15)], ids=["remembered", "all forgotten"])
def test_an_outage_does_not_use_up_attempts(new_sandboxes, most_dead):
    """If it did, the 60 or so that fail once afterwards would all be dead letters."""
    world = World(RedriveInterval=0)
    world.faults.new_sandboxes = new_sandboxes
    world.send(200)
    outage(world, "refused", 6 * HOUR)
    world.service = lambda jobs: (0.05, 500 if world.random.random() < 0.3 else 200)
    world.run_until_empty(within=DAY)
    assert len(dead_lettered(world)) <= most_dead


def test_one_503_among_successes_slows_nothing():
    finished = []
    for fails in (False, True):
        world = World(BatchSize=1)
        world.send(1000)
        world.service = lambda jobs, fails=fails: (0.05, 503 if fails and jobs[0].number % 100 == 0 else 200)
        world.clock.run(60)
        finished.append(max(job.accepted_at for job in world.ledger.jobs) - START)
    assert finished[1] < 1.1 * finished[0]


@pytest.mark.parametrize(("status", "share"), [(429, 3), (502, 10)])
def test_messages_that_always_look_like_an_outage_do_not_hold_up_healthy_ones(status, share):
    world, sent_at = World(), {}
    world.service = lambda jobs: (0.05, 200 if jobs[0].number % share else status)
    for _ in range(1800):
        sent_at[world.send()] = world.clock.now()
        world.clock.run(1)
    world.clock.run(300)
    waits = sorted((job.accepted_at or 2 * START) - time for job, time in sent_at.items() if job.number % share)
    assert waits[len(waits) * 9 // 10] < 10
    assert waits[-1] < 300


def test_a_poison_message_is_tried_ten_times_stays_dead_and_delays_no_other():
    world = World()
    poison = world.send(poison=True)
    world.send(10_000)
    world.clock.run(3 * DAY)
    assert max(job.accepted_at for job in world.ledger.jobs) - START < 15
    assert world.undelivered() == dead_lettered(world) == [poison]
    assert (poison.requests, len(world.dlq.messages)) == (10, 1)


def test_a_message_that_always_times_out_is_redriven_five_times_and_no_more():
    world = World()
    job = world.send()
    world.service = lambda jobs: (DAY, 200)
    world.clock.run(13 * DAY)
    assert (world.counts["redriven"], job.requests, len(world.dlq.messages)) == (5, 60, 1)


def test_fifo_followers_of_a_poison_head_are_delivered_in_order():
    world = World(fifo=True)
    poison = [world.send(groups=1, poison=True) for _ in range(3)]
    world.send(30, groups=1)
    world.clock.run(DAY)
    assert world.undelivered() == dead_lettered(world) == poison
    assert poison[0].requests == 10
    assert all(job.requests > 5 for job in poison)


@BOTH_KINDS
def test_when_every_call_crashes_messages_reach_the_dlq_before_they_expire(fifo):
    world = World(fifo=fifo, RedriveInterval=0)
    # A FIFO group gives up ten messages at a time, so its depth matters and is kept within that.
    world.send(1000 if fifo else 10_000, groups=500)
    world.faults.kills = 1
    world.run_until_empty(within=8 * DAY)
    assert len(world.dlq.messages) == len(world.ledger.jobs)


@BOTH_KINDS
@pytest.mark.parametrize("shape", [{}, {"RequestTimeout": 5, "queue_visibility": 30, "max_receives": 10}])
def test_rate_limit_holds_for_the_whole_stack_and_dead_letters_nothing(fifo, shape):
    world = World(fifo=fifo, RateLimit=5, **shape)
    world.faults.new_sandboxes = 0.5
    world.send(10_000)
    world.run_until_empty(within=HOUR)
    assert not world.undelivered()
    assert not dead_lettered(world)
    assert busiest_second(world.request_times) <= 5
    assert 10_000 / (world.request_times[-1] - START) > 4.5


def test_the_slowest_pace_on_a_strict_existing_queue_dead_letters_nothing():
    world = World(RateLimit=0.5, MaxConcurrency=10, RequestTimeout=15, queue_visibility=30, max_receives=3)
    world.send(300)
    world.run_until_empty(within=HOUR)
    assert not world.undelivered()
    assert not dead_lettered(world)


def test_slow_fifo_jobs_are_not_replayed_by_the_deadline():
    world = World(fifo=True, RequestTimeout=10, queue_visibility=30)
    world.send(10, groups=1)
    world.service = lambda jobs: (8, 200)
    world.run_until_empty(within=HOUR)
    assert [job.requests for job in world.ledger.jobs] == [1] * 10
