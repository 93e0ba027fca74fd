"""`make bench`: measure, and print the tables of docs/performance.md. With --write, put them there."""

import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from samtranslator.yaml_helper import yaml_parse

from benchmarks import cost
from benchmarks.chart import chart
from benchmarks.rig import HERE, Rig
from benchmarks.workloads import CONTENDERS, Figures, Load, cold_ms, peaks_mb, redrive, warm

USUAL, WIDE, QUIET = Load(), Load(batch=100, connections=100), Load(batch=1)
INSTANT, BATCHED = Load(target="instant"), Load(batch=100, target="instant", batch_mode=True)
BATCHED_50MS = BATCHED._replace(target="50ms")
LOADS = {
    "The usual: https, 50 ms, 1 KB, batch 10": USUAL,
    "Plain http": Load(scheme="http"),
    "Instant target": INSTANT,
    "Long-tailed target": Load(target="long-tail"),
    "Batch 1": QUIET,
    "Batch 100, 100 connections": WIDE,
    "Batch 1,000, 100 connections, instant": Load(batch=1000, connections=100, target="instant"),
    "100 B bodies": Load(body_bytes=100),
    "100 KB bodies": Load(body_bytes=100_000),
    "1 MB bodies, batch 5": Load(batch=5, body_bytes=1_000_000),
    "FIFO, 5 groups": Load(fifo_groups=5),
    "FIFO, 1 group": Load(fifo_groups=1),
    "Auth: a header and a signature": Load(auth=True),
    "A tenth failing": Load(failing=1),
    "Batch mode, batch 100": BATCHED_50MS,
    "Batch mode, batch 100, instant": BATCHED,
    "Batch mode, batch 100, instant, 100 B": BATCHED._replace(body_bytes=100),
    "Batch mode, batch 100, instant, 10 KB": BATCHED._replace(body_bytes=10_000),
    "Batch mode, batch 1,000, instant": BATCHED._replace(batch=1000),
}
FIRST = Load(batch=1, target="instant")
COLD_LOADS = {"https": FIRST, "http": FIRST._replace(scheme="http"), "https with a secret": FIRST._replace(auth=True)}
SIX_MB = Load(batch=6, body_bytes=900_000, target="instant")
TEMPLATE = yaml_parse((HERE.parent / "template.yaml").read_text())
MEMORY_MB = int(TEMPLATE["Parameters"]["MemorySize"]["Default"])

Results = dict[Load, dict[str, Figures]]


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [headers, ["---"] * len(headers), *rows])


def goal(figure: str, target: str, measured: str, *, met: bool) -> tuple[str, ...]:
    return figure, target, measured, "met" if met else "**missed**"


def ratio_goal(figure: str, ours: float, theirs: float, times: int, baseline: str) -> tuple[str, ...]:
    return goal(figure, f"{times}x less than {baseline}", f"{theirs / ours:.1f}x", met=theirs / ours >= times)


def speed_goals(results: Results, cold: dict[str, dict[str, float]]) -> list[tuple[str, ...]]:
    usual, wide, instant, batched = (results[load] for load in (USUAL, WIDE, INSTANT, BATCHED))
    behind = usual["ours"].wall_ms / usual["async"].wall_ms - 1
    cpu_share = instant["ours"].cpu_ms / instant["sequential"].cpu_ms
    return [
        ratio_goal("Billed time, batch 10", usual["ours"].wall_ms, usual["sequential"].wall_ms, 8, "sequential"),
        goal("The same", "within 15% of async", f"{behind:+.0%}", met=behind <= 0.15),
        ratio_goal("Billed time, batch 100", wide["ours"].wall_ms, wide["sequential"].wall_ms, 30, "sequential"),
        goal("CPU per message", "no more than sequential", f"{cpu_share:.0%} of it", met=cpu_share <= 1),
        ratio_goal("CPU in batch mode, batch 100", batched["ours"].cpu_ms, batched["async"].cpu_ms, 8, "async"),
        *(
            ratio_goal(f"Cold start, {name}", times["ours"], times["sequential"], 5, "sequential")
            for name, times in cold.items()
        ),
    ]


def memory_goals(rig: Rig) -> list[tuple[str, ...]]:
    loads = SIX_MB, SIX_MB._replace(batch_mode=True), SIX_MB._replace(auth=True, failing=1)
    peak = max(peaks_mb(rig, load, 10)[-1] for load in loads)
    peaks = peaks_mb(rig, Load(batch=100, target="instant"), 1000)
    growth = f"{peaks[99]:.1f} MB after 10,000, {peaks[-1]:.1f} MB at the end"
    return [
        goal("Peak memory, 6 MB batch, worst mode", "under 128 MB", f"{peak:.0f} MB", met=peak < 128),
        goal("Memory over 100,000 messages", "flat", growth, met=peaks[-1] < 1.05 * peaks[99]),
    ]


def redrive_goals(rig: Rig) -> list[tuple[str, ...]]:
    plain = redrive(rig, "plain redrive", 4000).wall
    small, large = (redrive(rig, "our redrive", messages).wall for messages in (4000, 40_000))
    return [
        goal("Redrive of 4,000", "4x a plain loop", f"{plain / small:.1f}x ({small:.1f} s)", met=plain / small >= 4),
        goal("Redrive of 40,000", "linear", f"{large / small:.1f}x as long ({large:.0f} s)", met=large / small < 11),
    ]


def costs(rig: Rig, results: Results) -> tuple[list[tuple[str, ...]], dict[str, str]]:
    def dollars(load: Load, name: str = "ours", memory_mb: int = MEMORY_MB) -> float:
        return cost.per_million(results[load][name], load.batch, memory_mb)

    resources = TEMPLATE["Resources"]
    is_default = {None, "HasDeadLetterQueue", "ScansDeadLetters"}
    alarms = sum(r["Type"].endswith("Alarm") and r.get("Condition") in is_default for r in resources.values())
    redrive_mb = resources["RedriveFunction"]["Properties"]["MemorySize"]
    with rig.sandbox("our redrive") as sandbox:
        idle = cost.idle_month(alarms, sandbox.invoke(b"{}").wall, redrive_mb)
    month = sum(idle.values())
    goals = [
        goal("A million messages, batch 10", "$0.10", f"${dollars(USUAL):.3f}", met=dollars(USUAL) <= 0.10),
        goal("A million messages, batch 100", "$0.03", f"${dollars(WIDE):.3f}", met=dollars(WIDE) <= 0.03),
        goal("An idle month", "$3", f"${month:.2f}", met=month <= 3),
    ]
    loads = {"Quiet queue, batch 1": QUIET, "Batch 10": USUAL, "Batch 100": WIDE, "Batch mode, 100": BATCHED_50MS}
    per_million = table(
        ["Per million messages", "sqsd-lambda", "Sequential", "Async", "Pipes and an API destination"],
        [
            [label, *(f"${dollars(load, name):.3f}" for name in CONTENDERS), f"${cost.PIPES_PER_MILLION:.2f}"]
            for label, load in loads.items()
        ],
    )
    fixed = month + 3 * cost.PER_METRIC_MONTH
    even = (cost.INSTANCE_PER_MONTH - fixed) / dollars(USUAL)
    prose = (
        f"An idle month is ${month:.2f}: {', '.join(f'${price:.2f} for {part}' for part, price in idle.items())}. "
        f"Steady traffic adds ${3 * cost.PER_METRIC_MONTH:.2f} for three custom metrics. An always-on t4g.micro costs "
        f"${cost.INSTANCE_PER_MONTH}, which this stack reaches at {even:.0f} million messages a month in full batches "
        f"of 10. Each invocation that is busy all month costs ${cost.waiting_month(MEMORY_MB):.2f}."
    )
    memory = table(
        ["MemorySize", "Billed ms per batch of 10", "Per million messages"],
        [
            [
                str(mb),
                f"{1e4 * cost.billed_seconds(results[USUAL]['ours'], mb):.0f}",
                f"${dollars(USUAL, 'ours', mb):.3f}",
            ]
            for mb in (128, 256, 512, 1024, 1769)
        ],
    )
    return goals, {"cost": f"{per_million}\n\n{prose}", "memory": memory}


def load_table(results: Results) -> str:
    def cells(figures: dict[str, Figures], field: str) -> list[str]:
        return [f"{getattr(figures[name], field):.3g}" if name in figures else "" for name in CONTENDERS]

    return table(
        ["Milliseconds per message", "Time", "Sequential", "Async", "CPU", "Sequential", "Async"],
        [[label, *cells(results[load], "wall_ms"), *cells(results[load], "cpu_ms")] for label, load in LOADS.items()],
    )


def main() -> None:
    with ExitStack() as cleanup:
        rig = Rig(cleanup)
        results: Results = {}
        for label, load in LOADS.items():
            print(label, file=sys.stderr)
            results[load] = warm(rig, load)
        print("Cold starts, memory and the redrive", file=sys.stderr)
        cold = {name: cold_ms(rig, load) for name, load in COLD_LOADS.items()}
        cost_goals, sections = costs(rig, results)
        goals = [*speed_goals(results, cold), *memory_goals(rig), *redrive_goals(rig), *cost_goals]
    sections = {
        "goals": table(["Figure", "Goal", "Measured", ""], goals),
        "loads": load_table(results),
        "cold": table(
            ["Cold start, ms", "sqsd-lambda", "Sequential", "Async"],
            [[label, *(f"{times[name]:.0f}" for name in CONTENDERS)] for label, times in cold.items()],
        ),
        **sections,
    }
    print(*sections.values(), sep="\n\n")

    if "--write" in sys.argv:
        page = HERE.parent / "docs/performance.md"
        marked = r"(?s)<!-- (\w+) -->.*?<!-- end -->"
        page.write_text(re.sub(marked, lambda m: f"<!-- {m[1]} -->\n{sections[m[1]]}\n<!-- end -->", page.read_text()))
        groups = {
            "Billed time per message: 50 ms target, batch 10": {n: f.wall_ms for n, f in results[USUAL].items()},
            "Cold start to first https delivery": cold["https"],
            "CPU per message: batch 100, with batch mode on": {n: f.cpu_ms for n, f in results[BATCHED].items()},
        }
        page.with_suffix(".svg").write_text(chart(groups))


main()
