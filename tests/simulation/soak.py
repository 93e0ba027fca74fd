"""`make soak`: a million messages through stacks of many shapes, with faults at every boundary.

Any broken promise ends the run, naming its seed. `python -m tests.simulation.soak 2000 17` repeats seed 17.
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.ledger import PRIVATE, BrokenPromise, require
from tests.simulation.world import Faults, World

PER_SEED = 2000
DAY = 86_400
SHAPES = [
    {},
    {"fifo": True},
    {"DeliveryMode": "batch", "BatchSize": 100},
    {"DeliveryMode": "batch", "fifo": True, "MaxRetries": 3},
    {"RequestTimeout": 5, "BatchSize": 100, "MaxRetries": 2, "RedriveInterval": 5},
    {"fifo": True, "RequestTimeout": 10, "MaxRetries": 2, "DeadLetterStatusCodes": "422"},
    {"RateLimit": 5, "RequestTimeout": 30, "queue_visibility": 60, "max_receives": 10},
    {"RequestTimeout": 60, "queue_visibility": 20},  # Lowered after the mapping was made.
    {"RequestTimeout": 10, "BatchSize": 100, "HttpConnections": 2},  # Often out of time.
]
_TEXT = {"DataType": "String", "StringValue": f"{PRIVATE} ü\n"}
_ATTRIBUTES = [
    None,
    {"tenant": _TEXT},
    {"n": {"DataType": "Number.int", "StringValue": "7"}, "blob": {"DataType": "Binary.gz", "BinaryValue": b"\0\xff"}},
    {f"a{index}": _TEXT for index in range(10)},
]


def run_seed(seed, messages=PER_SEED):
    shape = SHAPES[seed % len(SHAPES)]
    world, dice = World(seed, **shape), random.Random(-seed)
    # A request cannot be kept hidden if SQS refuses to extend a timeout that is too short for it.
    is_short = shape.get("queue_visibility", DAY) < world.settings.request_timeout_seconds
    world.faults = Faults(
        sqs_errors=0 if is_short else dice.choice([0.02, 0.2]), kills=0.002, lambda_throttles=0.01, new_sandboxes=0.02
    )
    for queue in (world.queue, world.dlq):
        queue.duplicates, queue.false_empties = 0.005, 0.05
    outage = {"until": 0, "answer": None}

    def service(_jobs):
        if world.clock.now() < outage["until"]:
            return (DAY, 500) if outage["answer"] == "stall" else (0.01, outage["answer"])
        seconds = dice.choices([0.05, 3, 0.9 * world.settings.request_timeout_seconds, DAY], [950, 40, 5, 5])[0]
        return seconds, dice.choices([200, 500, 422, 429, 504, "reset"], [90, 4, 1, 2, 1, 2])[0]

    world.service = service
    for number in range(messages):
        padding = 400_000 if dice.random() < 0.002 else 0
        world.send(poison=dice.random() < 0.01, attributes=dice.choice(_ATTRIBUTES), padding=padding, groups=20)
        if number % 100 == 99:
            if dice.random() < 0.15:
                outage.update(
                    until=world.clock.now() + dice.uniform(60, 7200), answer=dice.choice(["refused", 503, 502, "stall"])
                )
            for _ in range(dice.choice([0, 0, 1, 2])):
                world.start_redrive(dice.choice([{}, {"limit": 5}, {"rate": 2}, {"filter": "tenant=*"}]))
            world.clock.run(dice.uniform(1, 600))
    world.run_until_empty(within=5 * DAY)

    # All is mended, and a person redrives what is left. Then every job must have been accepted.
    world.faults, world.service = Faults(), lambda _jobs: (0.05, 200)
    for job in world.ledger.jobs:
        job.poison = False
    for _ in range(5):
        if world.queue.messages or world.dlq.messages:
            world.start_redrive({})
            world.clock.run(1000)
            world.run_until_empty(within=DAY)
    require(not world.undelivered(), 1, f"{len(world.undelivered())} jobs were never delivered")
    jobs = world.ledger.jobs
    return world.counts + Counter(
        {
            "messages": len(jobs),
            "requests": len(world.request_times),
            "dead-lettered": sum(job.was_dead_lettered for job in jobs),
            "duplicates": sum(job.accepted - 1 for job in jobs),
        }
    )


def _run_named(seed):
    try:
        return run_seed(seed)
    except BrokenPromise as broken:
        raise SystemExit(f"Seed {seed} broke {broken}") from None


def main(messages=1_000_000, first_seed=0):
    with ProcessPoolExecutor() as pool:
        total = sum(pool.map(_run_named, range(first_seed, first_seed + messages // PER_SEED)), Counter())
    print("None lost, none altered, no FIFO group out of order.")
    for name, count in total.most_common():
        print(f"{count:>12,} {name}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
