from datetime import datetime
from email.message import EmailMessage

import openpyxl
import pptx
import pytest
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from chunker import InputError
from chunker.formats.number_formats import shown
from tests.files import blocks, cells, docx, read, saved


def test_a_workbook_has_a_page_and_a_heading_for_each_sheet(reader):
    book = openpyxl.Workbook()
    book.active["A1"], book.active.sheet_state = "Secret", "hidden"
    sheet = book.create_sheet("Rents")
    rows = [
        ["Rents of 2031"],
        [],
        ["Town", "Flat", "Rent"],
        ["Ely", "Attic", 900],
        [None, "Loft", 750],
    ]
    for row in [*rows, [], ["Agent", "Firm", "Town"], ["Ida", "Acme", "Hull"]]:
        sheet.append(row)
    sheet.merge_cells("A4:A5")
    sheet["C5"].number_format, sheet["C8"].font = '"€"0.00', Font(strike=True)
    sheet["XFD1048576"], book.active = "Far", 1
    loaded = read("a.xlsx", saved(book))
    assert cells(loaded) == {
        ("Ely", "Flat"): "Loft",
        ("Ely", "Rent"): "€750.00",
        ("Ida", "Firm"): "Acme",
    }
    answer = reader.ask("What is the rent of the loft?", loaded).answer
    assert (answer.text, answer.page, answer.section) == ("€750.00", 2, "Rents")
    assert "Secret" not in loaded.text


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (0.125, "0%", "13%"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-5000, "#,##0_);[Red](#,##0)", "(5,000)"),
        (-5, "0;[Red]0", "-5"),
        (900, "#,##0\\ [$€-407]", "900 €"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (1.5, '0.## "per 100"', "1.5 per 100"),
        (12345.678, "0.00E+00", "12345.678"),
        (datetime(2031, 3, 4), "mm-dd-yy", "2031-03-04"),
        (datetime(2031, 3, 4, 9, 5), "d mmm yyyy h:mm", "4 March 2031 09:05"),
    ],
)
def test_numbers_are_as_their_format_shows_them(value, number_format, text):
    assert shown(value, number_format) == text


@pytest.mark.parametrize(
    "text",
    [
        'Flat,Rent,Area\r\nLoft,"7,50","1,5"\r\n',
        "Flat;Rent;Area\nLoft;7,50;1,5\n",
        "Rents of 2031\n\nFlat\tRent\tArea\nLoft\t7,50\t1,5\n",
        "sep=;\nFlat;Rent;Area\n;;\n Loft ;7,50;1,5",
    ],
)
def test_a_csv_file_as_it_may_be_saved(text):
    found = cells(read("a.csv", text.encode("utf-16")))
    assert found == {("Loft", "Rent"): "7,50", ("Loft", "Area"): "1,5"}


def test_two_header_rows_in_a_csv_file():
    found = cells(read("a.csv", "Flat,2030,,2031,\nName,Rent,Fees,Rent,Fees\nLoft,1,2,3,4"))
    assert (found["Loft", "2030 Fees"], found["Loft", "2031 Rent"]) == ("2", "3")


def test_a_presentation_has_a_page_for_each_slide():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (1, 5))
    first.shapes.title.text, first.placeholders[1].text = "Plan", "Hire\nBuild 10"
    for text, style in [("6", {"baseline": "30000"}), (" never", {"strike": "sngStrike"})]:
        (run := first.placeholders[1].text_frame.paragraphs[1].add_run()).text = text
        run.font._rPr.attrib.update(style)
    first.notes_slide.notes_text_frame.text = "Say why."
    table = second.shapes.add_table(2, 2, 0, 0, 99, 99).table
    for cell, text in zip(table.iter_cells(), ["Site", "Lead", "Ely", "Ida"], strict=True):
        cell.text = text
    (figures := CategoryChartData()).categories = ["May"]
    figures.add_series("Sales", [12])
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 999, 99, 99, figures)

    loaded = read("a.pptx", saved(deck))
    assert blocks(loaded)[:4] == [
        "heading1: Plan",
        "item1: Hire",
        "item1: Build 10⁶",
        "note: Say why.",
    ]
    assert cells(loaded) == {("Ely", "Lead"): "Ida", ("May", "Sales"): "12"}
    assert [loaded.page_at(loaded.text.index(word)) for word in ("why", "Site")] == [1, 2]


def test_a_mail_is_decoded_with_its_attachments_and_names_those_left_out(caplog):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Dach für Łódź", "ida@example.org"
    mail.set_content("It is €48,500.", cte="base64")
    mail.add_alternative(
        "<p>It is <b>€48,500</b>.", "html", charset="cp1252", cte="quoted-printable"
    )
    attached = {"bid.docx": docx("<w:p><w:t>Slate.</w:t></w:p>"), "roof.png": b"\x89PNG"}
    for name, content in attached.items():
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    assert blocks(read("no suffix", mail.as_bytes())) == [
        "heading1: Dach für Łódź",
        "paragraph: From: ida@example.org",
        "paragraph: It is €48,500.",
        "heading2: Attachment: bid.docx",
        "paragraph: Slate.",
        "heading2: Attachment: roof.png",
    ]
    assert "roof.png is a picture" in caplog.text


def test_mails_inside_mails_have_a_limit():
    with pytest.raises(InputError, match="limit of 20 deep"):
        read("a.eml", b"Content-Type: message/rfc822\n\n" * 30 + b"\nHello")
