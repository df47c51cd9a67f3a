"""Rows and sounds through the command line, HTTP, the report and the explorer."""

import base64
import io

import pytest
import soundfile
from playwright.sync_api import expect

from tests.modalities.tones import tone
from tests.web.browsing import chromium, settled, tab

GRAND = {"area": "300", "town": "York", "sold": "2023-01-01", "note": "splendid"}


@pytest.fixture(scope="module")
def server(site):
    return site.serve("--no-worker")


def test_the_command_line_projects_a_sound_and_a_file_of_rows(site, tmp_path):
    sound = site.folder / "fine" / "high" / "0.wav"
    (result,) = site.cli("project", "tones", sound, "--taxonomy", "coarse")["results"]
    assert result["labels"] == {"pitch": "shrill"}
    (rows := tmp_path / "rows.csv").write_text("Town,area\nYork,300\nHull,30\n")
    results = site.cli("project", "houses", rows, "--taxonomy", "b")["results"]
    assert [each["labels"]["price"] for each in results] == ["high", "low"]
    assert "takes rows, not sounds" in site.refusal("project", "houses", sound)


def test_the_report_says_which_columns_were_used(site, tmp_path):
    site.cli("report", "houses", "-o", tmp_path / "report.html")
    used = "area (number), town (category), sold (date), note (text)"
    assert used in (tmp_path / "report.html").read_text()


def test_a_server_projects_sounds_and_rows_and_gives_a_row_s_sound(server):
    route, sound = "/v1/spaces/tones/project?taxonomy=fine", tone(700)
    as_json = {"sounds": [base64.b64encode(sound).decode()]}
    for sent in ({"content": sound}, {"files": {"files": sound}}, {"json": as_json}):
        assert server.post(route, **sent).json()["results"][0]["labels"] == {"pitch": "middle"}
    assert "silent" in server.post(route, content=tone(0)).json()["detail"]
    reply = server.post("/v1/spaces/houses/project?taxonomy=a", json={"rows": [GRAND]})
    assert reply.json()["results"][0]["labels"] == {"price": "dear"}
    for mapping in server.get("/v1/spaces/tones/mappings").json()["items"]:
        row = f"/v1/mappings/{mapping['id']}/rows/3"
        assert soundfile.info(io.BytesIO(server.get(f"{row}/sound").content)).duration == 0.5
        assert server.get(f"{row}/image").status_code == 404


def test_the_explorer_plays_a_sound_and_takes_a_row(site, server):
    with chromium() as browser:
        with tab(browser, f"{server.url}/#space=tones@1&view=map") as page:
            sound = site.folder / "fine" / "high" / "0.wav"
            settled(page).locator(".try input[type=file]").set_input_files(sound)
            expect(page.locator(".landed strong")).to_contain_text(["high", "shrill"])
            expect(page.locator(".landed audio")).to_have_js_property("duration", 0.5)
            page.get_by_role("link", name="Crosswalk", exact=True).click()
            page.get_by_title("high to shrill").click()
            expect(page.locator(".sample audio").first).to_have_js_property("duration", 0.5)
        with tab(browser, f"{server.url}/#space=houses@1&view=map") as page:
            for name, cell in GRAND.items():
                settled(page).get_by_label(name, exact=True).fill(cell)
            page.keyboard.press("Enter")
            expect(page.locator(".landed strong")).to_contain_text(["dear", "high"])
