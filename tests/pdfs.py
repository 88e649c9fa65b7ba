"""Small PDFs, made of drawing operators."""


def pdf(*pages):
    """A PDF whose pages are drawn by the given operators."""
    setup = "/MediaBox[0 0 600 800]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R{setup}/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(page)}>>stream\n{page}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


def draw(lines, x=50, first_row=0, size=10):
    return [
        f"BT /F {size} Tf {x} {750 - 12 * row} Td ({line}) Tj ET\n"
        for row, line in enumerate(lines, first_row)
    ]
