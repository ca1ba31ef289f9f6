"""The HTML report, in a real browser."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PHONE = {"width": 360, "height": 740}
SCRIPT = "<script>alert(1)</script>"


@pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")
def test_the_page_stands_alone_fits_a_phone_and_keeps_names_as_text(loans, tmp_path):
    X, y = loans
    table, model, report = (tmp_path / name for name in ["loans.csv", "loans.silvan", "loans.html"])
    X = X.rename(columns={"amount": SCRIPT, "town": "W" * 200})
    X.join(y.replace("yes", "<img src=yes.png>")).to_csv(table, index=False)
    for arguments in [("train", table, "--trees=20", "-o", model), ("report", model, table, "-o", report)]:
        subprocess.run([sys.executable, "-m", "silvan", *arguments], check=True)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page(viewport=PHONE)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        # What the page's own policy blocks is no request, but shows on the console.
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(report.as_uri())

        assert (requests, complaints) == ([report.as_uri()], [])
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator("script, img").count() == 0
        for section in ["#importances", "#dependence", "#shap", "#data"]:
            assert SCRIPT in page.inner_text(section)
        heights = page.eval_on_selector_all("svg text", "all => all.map(text => text.getBoundingClientRect().height)")
        assert min(heights) >= 12
