"""Every Prometheus metric."""

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("topmast_calls", "gRPC calls that have ended.", ["method", "code"])
JOBS_ENDED = Counter("topmast_jobs_ended", "Jobs that have ended.", ["state"])
LIVE_JOBS = Gauge("topmast_live_jobs", "Jobs that have not ended.", ["state"])
QUEUE_DEPTH = Gauge("topmast_queue_depth", "Tasks that are ready or running.", ["service"])
STAGE_SECONDS = Histogram(
    "topmast_stage_seconds",
    "Time in a stage, for tasks that finished.",
    ["stage"],
    buckets=[0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000],
)
TASKS = Counter(
    "topmast_tasks",
    "Attempts at tasks: finished, cached, refused, failed or abandoned.",
    ["stage", "outcome"],
)
BUSY = Gauge("topmast_worker_busy", "1 while this process runs a stage.")
