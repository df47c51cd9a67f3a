"""The order of a job's steps, which DBOS records so that another worker can go on from there."""

from collections.abc import Callable

from dbos import DBOS, SetWorkflowID

from labelspace_service.jobs.steps import Steps

WORKFLOW_VERSION = "1"
"""Raise it only when the order of steps changes: DBOS resumes a job on its own version alone."""

QUEUES = {"fits": 1, "jobs": 4, "chunks": 2}
"""How many of each one worker runs at once."""

_AHEAD = 32  # chunks that one job may have queued, so that a large job does not hold up others
_RECOVERIES = 25  # a job that has lost this many workers is taken to be what kills them


def define_workflows(steps: Steps) -> Callable[[str], None]:
    @DBOS.workflow(name="chunk", max_recovery_attempts=_RECOVERIES)
    def run_chunk(job: str, index: int) -> None:
        DBOS.run_step({"name": "relabel"}, steps.relabel_chunk, job, index)

    @DBOS.workflow(name="job", max_recovery_attempts=_RECOVERIES)
    def run_job(job: str) -> None:
        try:
            count = DBOS.run_step({"name": "plan"}, steps.plan, job)
            for index in range(count + _AHEAD if count else 0):
                if index < count:
                    with SetWorkflowID(f"{job}-{index}"):
                        DBOS.enqueue_workflow("chunks", run_chunk, job, index)
                awaited = index - _AHEAD
                if awaited >= 0 and not DBOS.run_step({"name": "wait"}, steps.wait, job, awaited):
                    break
            DBOS.run_step({"name": "finish"}, steps.finish, job)
        except Exception as error:  # DBOS could not record a step, as on a full disk
            steps.fail(job, error)
            raise

    return run_job
