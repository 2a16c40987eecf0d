"""Opens a report in headless Chromium and runs a script in it."""

import html
import json
import re
import shutil
import subprocess

import pytest

CATCH_ERRORS = "<script>errors = []; onerror = (message) => errors.push(message);</script>"
PROBE = """<script>onload = () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const set = (name, value) => {
    const field = document.forms[0].elements[name];
    field[field.type === "checkbox" ? "checked" : "value"] = value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const names = () => {
    while (!document.getElementById("more").hidden) document.getElementById("more").click();
    return texts(".name .copy");
  };
  const press = (keys) => [...keys].forEach((key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })));
  const downloaded = (button) => {
    let text;
    window.Blob = class extends Blob { constructor(parts) { super(parts); text = parts[0]; } };
    HTMLAnchorElement.prototype.click = () => {};
    document.getElementById(button).click();
    return text;
  };
  let answer;
  try { answer = (() => { SCRIPT })(); } catch (error) { errors.push(String(error)); }
  document.documentElement.textContent = "ANSWER" + JSON.stringify({ answer, errors });
};</script>"""


def ask(page, script, width=1400):
    """Gives what `script`, the body of a function, returns once the page has loaded.

    What the page stores is there again for the next call on a page in that folder.
    """
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        pytest.skip("needs Chromium")
    probed = page.with_name("probed.html")
    text = page.read_text().replace("<title>", CATCH_ERRORS + "<title>", 1)
    probed.write_text(text + PROBE.replace("SCRIPT", script))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.parent}/profile"]
    command = [program, *flags, f"--window-size={width},900", "--dump-dom", probed.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    result = json.loads(html.unescape(re.search(r"ANSWER(\{.*\})", done.stdout)[1]))
    assert result["errors"] == []
    return result["answer"]
