"""A model of the bill, from measured time, CPU and log bytes. Prices are in dollars, for us-east-1 on arm64."""

from benchmarks.workloads import Figures

PER_INVOCATION = 0.20 / 1e6
PER_GB_SECOND = 0.0000133334
PER_LOG_BYTE = (0.50 + 0.03) / 1e9  # Taken in, and kept for a month.
PER_SQS_CALL = 0.40 / 1e6
PER_ALARM_MONTH = 0.10
PER_METRIC_MONTH = 0.30
PIPES_PER_MILLION = 0.60
INSTANCE_PER_MONTH = 6.13

_WHOLE_CPU_MB = 1769
_LOG_EVENT_OVERHEAD_BYTES = 26
_IDLE_POLLS_PER_MONTH = 650_000
_REDRIVES_PER_MONTH = 30 * 24 * 4


def billed_seconds(figures: Figures, memory_mb: int) -> float:
    """Per message. CPU time stretches as the share of a CPU shrinks, and none of the stretch overlaps a wait."""
    return (figures.wall_ms + figures.cpu_ms * max(0, _WHOLE_CPU_MB / memory_mb - 1)) / 1000


def per_million(figures: Figures, batch: int, memory_mb: int) -> float:
    compute = billed_seconds(figures, memory_mb) * memory_mb / 1024 * PER_GB_SECOND
    log_bytes = figures.log_bytes and figures.log_bytes + _LOG_EVENT_OVERHEAD_BYTES / batch
    return 1e6 * (compute + PER_INVOCATION / batch + log_bytes * PER_LOG_BYTE)


def idle_month(alarms: int, empty_redrive_seconds: float, redrive_mb: int) -> dict[str, float]:
    redrive = empty_redrive_seconds * redrive_mb / 1024 * PER_GB_SECOND + PER_INVOCATION + 2 * PER_SQS_CALL
    return {
        f"{alarms} alarms": alarms * PER_ALARM_MONTH,
        "polling": _IDLE_POLLS_PER_MONTH * PER_SQS_CALL,
        "scheduled redrives": _REDRIVES_PER_MONTH * redrive,
    }


def waiting_month(memory_mb: int) -> float:
    """One invocation that never ends."""
    return 30 * 86_400 * memory_mb / 1024 * PER_GB_SECOND
