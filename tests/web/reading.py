"""Reading a page, and sending its forms as a browser does."""

from selectolax.lexbor import LexborHTMLParser


def texts(node, selector):
    return [" ".join(each.text().split()) for each in node.css(selector)]


def figures(node):
    return dict(zip(texts(node, "dt"), texts(node, "dd"), strict=True))


def form_of(node, button):
    """The first form that has a button with these words."""
    return next(form for form in node.css("form") if button in texts(form, "button"))


def send(client, form, **fields):
    """The response to a form's hidden fields and these, after any redirect."""
    inputs = [each.attributes for each in form.css("[type=hidden]")]
    hidden = {each["name"]: each["value"] for each in inputs}
    url = client.base_url.join(form.attributes["action"])
    return client.post(url, data=hidden | fields, follow_redirects=True)


def said(response):
    """The notice or the error on a response's page."""
    (words,) = texts(LexborHTMLParser(response.text), ".notice, #error")
    return words


def click_twice(client, form, **fields):
    """What is said after each click of a double click. Both must succeed."""
    responses = [send(client, form, **fields) for _ in range(2)]
    assert [each.status_code for each in responses] == [200, 200], said(responses[-1])
    return [said(each) for each in responses]
