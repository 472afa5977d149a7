"""The names of the months in the languages that are read."""

import unicodedata
from functools import cache

# Each line has the twelve months as a date writes them, without accents. An earlier line wins a shared abbreviation.
_NAMES_BY_LANGUAGE = """
january february march april may june july august september october november december
enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre
janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro
janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
gener febrer marc abril maig juny juliol agost setembre octubre novembre desembre
ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie
januar/janner februar marz/maerz/mrz april mai juni juli august september oktober november dezember
januari februari maart/mrt/marts/maret april mei/maj juni juli augustus/augusti/agustus/agt september oktober \
november desember
tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesakuuta heinakuuta elokuuta syyskuuta lokakuuta \
marraskuuta joulukuuta
stycznia/styczen lutego/luty marca/marzec kwietnia/kwiecien maja czerwca/czerwiec lipca/lipiec sierpnia/sierpien \
wrzesnia/wrzesien pazdziernika/pazdziernik listopada/listopad grudnia/grudzien
ledna unora brezna dubna kvetna cervna cervence srpna zari rijna listopadu prosince
sijecnja veljace ozujka travnja svibnja lipnja srpnja kolovoza rujna listopada studenoga/studenog prosinca
ocak subat mart nisan mayıs/mayis haziran temmuz agustos eylul ekim kasım/kasim aralık/aralik
января/январь февраля/февраль марта апреля/апрель мая/маи июня/июнь июля/июль августа сентября/сентябрь \
октября/октябрь ноября/ноябрь декабря/декабрь
січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
"""
# The names that Polish has for the month after. Of the two, only Croatian puts a full stop after the day.
_CROATIAN_MONTHS = {"lip": 6, "lis": 10, "listopada": 10}


def parse_month_name(name: str, follows_full_stop: bool = False) -> int | None:
    """Return the number of the month that a whole word names or abbreviates. `marketing` is no month."""
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFD", name.lower())))
    if follows_full_stop and letters in _CROATIAN_MONTHS:
        return _CROATIAN_MONTHS[letters]
    return _list_spellings().get(letters)


@cache
def _list_spellings() -> dict[str, int]:
    """Return the month for each name, and for its first three or four letters."""
    months: dict[str, int] = {}
    for line in _NAMES_BY_LANGUAGE.splitlines():
        for month, names in enumerate(line.split(), 1):
            for name in names.split("/"):
                for spelling in name, name[:3], name[:4], name.removesuffix("kuuta"):
                    months.setdefault(spelling, month)
    return months
