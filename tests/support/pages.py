"""The report's page in a real browser."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_LETTER_PLACES = """cell => {
    const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    const text = walker.nextNode();
    return [0, 1].map(index => {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + 1);
        return range.getBoundingClientRect().x;
    });
}"""
_CUT_OFF = """() => [...document.body.querySelectorAll("*")]
    .filter(each => each.checkVisibility() && !each.matches(".unseen"))
    .filter(each => {
        const box = each.getBoundingClientRect();
        const scrolls = each.matches(".scroll, pre, td") && each.scrollWidth > each.clientWidth + 1;
        return box.width > 0 && (box.left < 0 || box.right > innerWidth + 0.5 || scrolls);
    })
    .map(each => each.outerHTML.slice(0, 150))"""
_BROKEN_WORDS = r"""() => {
    const [walker, broken] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
    while (walker.nextNode()) {
        const text = walker.currentNode;
        if (!text.parentElement.checkVisibility() || text.parentElement.closest("pre, dd, .prose")) continue;
        for (const word of text.data.matchAll(/[\w+]{2,30}/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""
_SMALLEST_LABEL = """async () => {
    const drawn = [...document.querySelectorAll("svg text")].map(
        each => parseFloat(getComputedStyle(each).fontSize) * each.getScreenCTM().a);
    const pictures = await Promise.all([...document.images].map(async each => {
        await each.decode();
        return (9 * 96 / 72) * each.width / each.naturalWidth;
    }));
    return Math.min(...drawn, ...pictures);
}"""


@contextmanager
def opened(path, **options):
    """The page, offline. It must raise no error, open no dialog and ask for no other file."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, trouble = browser.new_page(offline=True, **options), []
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda what: trouble.append(what))
        page.goto(path.as_uri())
        yield page
        assert trouble == []


def open_part(page, run, name):
    part = page.locator(f'[data-section="{run}"] [data-part={name}]')
    part.locator("> summary").click()
    return part


def letters_run_leftwards(cell):
    first, second = cell.evaluate(_LETTER_PLACES)
    return first > second


def broken_words(page):
    """Outside commands and the data's own text, the words that a line ends in the middle of."""
    return page.evaluate(_BROKEN_WORDS)[:5]


def smallest_label(page):
    """The height in pixels of the smallest text in any chart. That of a plot has 9 points before it is scaled."""
    return page.evaluate(_SMALLEST_LABEL)


def cut_off(page):
    """With everything opened, the elements that reach past the window or need scrolling sideways."""
    page.evaluate("document.querySelectorAll('details').forEach(each => (each.open = true))")
    expect(page.locator(".verdict:empty")).to_have_count(0, timeout=60_000)
    return page.evaluate(_CUT_OFF)[:5]
