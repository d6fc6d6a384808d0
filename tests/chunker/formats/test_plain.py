import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker import Document
from tests.files import blocks, cells

MARKDOWN = """\
# Lease #
Bring these:
- a key, which is
  small
  1. brass

```sh
# not a heading

- nor an item
```
**Rent**

[^1]: Or so.
"""
RST = "~~~~~\nLease\n~~~~~\n\nRent\n^^^^\n\nType::\n\n    pay now\n\nDeposit\n^^^^^^^\nNone."


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown(line_end):
    found = blocks(Document(MARKDOWN.replace("\n", line_end)))
    assert [block.replace(line_end, "\n") for block in found] == [
        "heading1: Lease",
        "paragraph: Bring these:",
        "item1: - a key, which is\n  small",
        "item2: 1. brass",
        "code: ```sh\n# not a heading\n\n- nor an item\n```",
        "heading7: Rent",
        "note: [^1]: Or so.",
    ]


def test_restructured_text():
    assert blocks(Document(RST)) == [
        "heading1: Lease",
        "heading2: Rent",
        "paragraph: Type::",
        "code: pay now",
        "heading2: Deposit",
        "paragraph: None.",
    ]


def test_in_plain_text_a_short_line_is_a_heading_and_a_wrapped_one_is_no_item():
    text = "TERMS\n\n2.1 Rent\n\nIt was due on day\n5. Nobody paid.\n\nThe end"
    kinds = [block.partition(":")[0] for block in blocks(Document(text))]
    assert kinds == ["heading1", "heading2", "paragraph", "paragraph"]


@pytest.mark.parametrize(
    "text",
    [
        "| Job | Parts | Total |\n|---|:-:|--:|\n| Gutter | | $165 |\n| Boiler | $310 | $950 |",
        "Job\tParts\tTotal\nGutter\t\t$165\nBoiler\t$310\t$950",
        "Job . . . . Parts . . . . Total\nBoiler . . . . $310 ...... $950",
        "        Parts  Total\nGutter  $45    $165\nBoiler  $310   $950",
        "======  =====  =====\nJob     Parts  Total\n======  =====  =====\nGutter  $45    $165\n"
        "Boiler  $310   $950\n======  =====  =====",
    ],
    ids=["bars", "tabs", "leaders", "aligned", "ruled"],
)
def test_tables(text):
    found = cells(Document(text))
    assert (found["Boiler", "Parts"], found["Boiler", "Total"]) == ("$310", "$950")


PIECES = [
    "\n",
    "\n\n",
    "\r\n",
    "# ",
    "- ",
    "1. ",
    " | ",
    "\t",
    "  ",
    "```",
    "---",
    ". . . . ",
    "Ab",
    "**",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60).map("".join))
def test_blocks_are_in_order_and_lose_no_word(text):
    end, outside = 0, ""
    for block in Document(text).blocks:
        outside += text[end : block.start]
        assert end <= block.start < block.end <= len(text)
        end = block.end
    assert not any(map(str.isalnum, outside + text[end:]))
