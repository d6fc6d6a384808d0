import pytest

from tests.files import blocks, cells, docx, read


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def maths(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


BOX = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (f"<w:del><w:r><w:delText>Bo</w:delText></w:r></w:del><w:ins>{run('Ida')}</w:ins>", "Ida"),
        (
            f"<w:fldSimple>{run('45')}</w:fldSimple><w:r><w:instrText>REF a</w:instrText></w:r>",
            "45",
        ),
        (
            run("9", "<w:strike/>") + run("8", "<w:vanish/>") + run("6", '<w:strike w:val="0"/>'),
            "6",
        ),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10⁶"),
        (run("KX") + "<w:r><w:noBreakHyphen/></w:r>" + run("4471 &lt;b&gt;"), "KX-4471 <b>"),
        (f"<m:sSup><m:e>{maths('r')}</m:e><m:sup>{maths('2')}</m:sup></m:sSup>", "r²"),
        (f"<m:f><m:num>{maths('1')}</m:num><m:den>{maths('n+2')}</m:den></m:f>", "1/(n+2)"),
        (f"{run('A')}<mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>", "A\n\nBoxed"),
        ("<w:checkBox><w:checked/></w:checkBox>" + run(" Yes"), "☒ Yes"),
    ],
    ids=range(9),
)
def test_it_reads_as_word_shows_it(runs, text):
    assert read("no suffix", docx(f"<w:p>{runs}</w:p>")).text == text


def test_clauses_have_the_numbers_that_word_gives_them():
    formats = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (style, text) in enumerate(formats)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for n, more in [(1, ""), (2, restart)]
    )
    body = "".join(
        paragraph("x", f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{n}"/></w:numPr>')
        for level, n in [(0, 1), (1, 1), (0, 1), (1, 1), (2, 1), (2, 1), (0, 2), (0, 2)]
    )
    markers = read("a.docx", docx(body, numbering=numbering)).text.split()[::2]
    assert markers == ["1.", "1.1", "2.", "2.1", "(a)", "(b)", "7.", "8."]


def test_headings_margins_and_footnotes():
    styles = (
        '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
        '<w:style w:styleId="Own"><w:basedOn w:val="berschrift2"/></w:style>'
    )
    noted = f'<w:p>{run("In 1998")}<w:r><w:footnoteReference w:id="5"/></w:r></w:p>'
    content = docx(
        paragraph("Rent", '<w:pStyle w:val="Own"/>') + noted,
        styles=styles,
        header1=paragraph("Ref 4471"),
        header2=paragraph("Ref 4471"),
        footer1=paragraph("2"),
        footnotes=f'<w:footnote w:id="5">{paragraph("Or so.")}</w:footnote>',
    )
    expected = ["note: Ref 4471", "heading2: Rent", "paragraph: In 1998¹", "note: ¹ Or so."]
    assert blocks(read("a.docx", content)) == expected


def test_merged_cells():
    def row(*texts, first=""):
        own = [first, *[""] * len(texts)]
        return (
            "<w:tr>"
            + "".join(
                f"<w:tc><w:tcPr>{p}</w:tcPr>{paragraph(t)}</w:tc>"
                for t, p in zip(texts, own, strict=False)
            )
            + "</w:tr>"
        )

    rows = row("Team", "Name", "Age") + row("Red", "Ida", "30", first='<w:vMerge w:val="restart"/>')
    rows += row("", "Bo", "41", first="<w:vMerge/>") + row(
        "All", "71", first='<w:gridSpan w:val="2"/>'
    )
    found = cells(read("a.docx", docx(f"<w:tbl>{rows}</w:tbl>")))
    assert found == {("Red", "Name"): "Bo", ("Red", "Age"): "41", ("All", "Age"): "71"}
