"""Routes for jobs and their results."""

from pathlib import Path

from fastapi import Response
from fastapi.responses import FileResponse, JSONResponse

from labelspace_service.api.routing import Paging, TheStore, binary, new_router
from labelspace_service.operations import jobs
from labelspace_service.operations.records import Page

router = new_router("jobs")

_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".jsonl": "application/jsonl",
    ".parquet": "application/vnd.apache.parquet",
    ".zip": "application/zip",
}


@router.get("/jobs")
def list_jobs(store: TheStore, paging: Paging, state: jobs.State | None = None) -> Page[jobs.Job]:
    """The newest first."""
    return jobs.list_jobs(store, paging.offset, paging.limit, state)


@router.get("/jobs/{id}")
def get_job(store: TheStore, id: str) -> jobs.Job:
    return jobs.show_job(store, id)


@router.post("/jobs/{id}/cancel")
def cancel_job(store: TheStore, id: str) -> jobs.Job:
    """Stop a job. Nothing that it has done so far is kept."""
    return jobs.cancel_job(store, id)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(store: TheStore, id: str) -> None:
    """Delete a finished job and its result file."""
    jobs.delete_job(store, id)


@router.get(
    "/jobs/{id}/result",
    response_class=Response,
    responses={200: binary("The result", "application/json", *_MEDIA_TYPES.values())},
)
def get_result(store: TheStore, id: str) -> Response:
    """The job's file. For a fit or a registration, its `result` as JSON."""
    job = jobs.succeeded_job(store, id)
    if job.kind in ("fit", "registration"):
        return JSONResponse(job.result)
    return _download(jobs.result_file(store, job), job.downloads["result"])


@router.get(
    "/jobs/{id}/rejected", response_class=Response, responses={200: binary("The rows", "text/csv")}
)
def get_rejected(store: TheStore, id: str) -> Response:
    """The rows that a relabelling or a merge rejected, each with its line and the reason."""
    job = jobs.succeeded_job(store, id)
    return _download(jobs.result_file(store, job, rejected=True), job.downloads["rejected"])


def _download(file: Path, name: str) -> Response:
    return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix], filename=name)
