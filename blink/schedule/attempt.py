"""One attempt at a scheduled run."""

from dataclasses import dataclass

from blink.job.model import Job
from blink.schedule.task_table import TIMED_OUT, Exited, RunOutcome, Unfinished
from blink.schedule.timetable import timetable_of
from blink.store.server.tasks import TaskState

GRACE_SECONDS = 10  # for a run to store what it has, once it is told to stop


@dataclass
class RunAttempt:
    """A run that this server monitors, from its start to its outcome."""

    job: Job
    state: TaskState  # as it was when the attempt began
    inherited: bool  # another server started it
    stop_as: Unfinished | None = None  # set to have it stopped
    run_pid: int | None = None
    outcome: RunOutcome | None = None

    @property
    def token(self) -> str:
        assert self.state.token
        return self.state.token

    @property
    def resumes(self) -> bool:
        return self.state.retries > 0

    def out_of_time(self, seconds: float) -> Exited | None:
        limit = timetable_of(self.job, self.state.kind).task.max_runtime_seconds
        if seconds <= limit:
            return None
        setting = f"schedule.{self.state.kind.task_type}.max_runtime_seconds"
        return Exited(
            TIMED_OUT, f"The {self.state.kind.label} was stopped at its limit of {limit} seconds ({setting})."
        )
