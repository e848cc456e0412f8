"""The logs of Spring Boot, Tomcat and Java's own logging."""

from alertd.levels import Level
from alertd.text.formats.format import CLOCK, ISO_TIME, Format, Sample

# java.util.logging translates its levels.
_NAMES = {
    Level.DEBUG: "FINE FINER FINEST CONFIG FEIN FEINER FIN PRÉCIS DETALLADO 详细 普通",
    Level.INFO: "INFO INFORMATION INFOS INFORMACIÓN INFORMAÇÕES INFORMAZIONI 信息 資訊 情報 정보",
    Level.WARNING: "WARNING WARNUNG AVERTISSEMENT ADVERTENCIA AVVERTENZA VARNING 警告 경고",
    Level.ERROR: "SEVERE SCHWERWIEGEND GRAVE ALLVARLIG 严重 嚴重 重大 심각",
}
_LEVELS = {name: level for level, names in _NAMES.items() for name in names.split()}
_LEVEL = rf"(?P<level>{'|'.join(_LEVELS)})"

FORMATS = (
    Format(
        name="spring",
        samples=(
            Sample(
                "2026-03-09T07:30:05.123Z  INFO 12 --- [shop] [  main] c.e.Shop     : Started",
                "info",
                "Started",
            ),
        ),
        prefix=rf"""(?P<time>{ISO_TIME})\ ++(?P<level>[A-Z]{{4,5}})\ (?:\[[^\]\n]*+\]\ )?\d++\ ---
            \ (?P<writer>(?:\[[^\]\n]*+\]\ ){{1,3}})(?P<logger>\S++)\ ++:\ ?""",
        has_plain_lines=True,
    ),
    Format(
        name="tomcat",
        samples=(
            Sample(
                "09-Mär-2026 07:30:05.123 SCHWERWIEGEND [main] org.a.Context.start Misslungen",
                "error",
                "Misslungen",
            ),
        ),
        prefix=rf"""(?P<time>\d\d-[^\s-]{{2,8}}-\d{{4}}\ {CLOCK})\ {_LEVEL}
            \ \[(?P<writer>[^\n]{{1,200}}?)\]\ (?:(?P<logger>\w++\.[\w.$<>]++)\ )?""",
        levels=_LEVELS,
    ),
    Format(
        name="java",
        samples=(
            Sample(
                "Mar 09, 2026 7:30:05\u202fAM com.shop.Cart total", "debug", "com.shop.Cart total"
            ),
            Sample("SCHWERWIEGEND: Kein Preis", "error", "Kein Preis"),
        ),
        # An entry has its time on one line, and its level and its message on the next.
        prefix=rf"""{_LEVEL}:\ (?=\S)
            | \S{{2,8}}\ \d\d?,\ \d{{4}}\ \d\d?:\d\d:\d\d\s(?:\S{{2,8}}\ )?
              (?=\w++\.[\w.$]++\ \S++$)""",
        levels=_LEVELS,
        level=Level.DEBUG,
    ),
)
