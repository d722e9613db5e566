"""gettext's functions, in the current language. Each fills in a message's %(name)s placeholders."""

from gettext import NullTranslations

from textknn.languages.catalogues import translations
from textknn.languages.choice import current


def current_translations() -> NullTranslations:
    return translations(current())


def _(message: str, /, **values: object) -> str:
    return current_translations().gettext(message) % values


def pgettext(context: str, message: str, /, **values: object) -> str:
    """A message whose English has several senses, in the one that `context` names."""
    return current_translations().pgettext(context, message) % values


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """The form of a message that suits a count. %(num)s is the count, with its commas."""
    form = current_translations().ngettext(singular, plural, count)
    return form % {"num": f"{count:,}", **values}


def N_(message: str) -> str:
    """Mark a constant for the catalogues. It is given to `_` when it is shown."""
    return message
