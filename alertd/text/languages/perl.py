"""What Perl's `die` and `warn` add to a message, and the traces of Carp."""

from alertd.text.languages.language import Language

_SAMPLES = {
    "no price at /srv/shop/lib/Cart.pm line 8, <STDIN> line 2.": "no price (Cart.pm:8)",
    """\
no price at /usr/share/perl5/DBIx/Row.pm line 70.
\tDBIx::Row::get("price", Row=HASH(0x55d0c8), undef) called at /srv/shop/lib/Cart.pm line 8
\tCart::total() called at /srv/shop/bin/pay line 3
\teval {...} called at /srv/shop/bin/pay line 2""": "no price in Cart::total (Cart.pm:8)",
}

_PLACE = r"at\ (?P<file>\S{1,500}|\(eval\ \d+\))\ line\ (?P<line>\d+)"

LANGUAGE = Language(
    name="perl",
    samples=_SAMPLES,
    extensions=("pl", "pm", "cgi", "psgi"),
    frames=(rf"\s+(?P<function>[\w:]++).{{0,2000}}?\ called\ {_PLACE}",),
    within=r"BEGIN\ failed--compilation\ aborted | Compilation\ failed\ in\ require",
    names_what_is_called=True,
    call=r"\t\w++(?:::\w++)++",
    places=(rf"\ {_PLACE} (?:,\ <\S{{0,60}}>\ (?:line|chunk)\ \d+)? (?:\.?$|(?=,\ near\ ))",),
    library_files=r"^/usr/(?:local/)?(?:share|lib)/(?:[\w-]+/)?perl | /lib/perl5/ | ^\(eval\ ",
    top_level=r"eval | require | .*::__ANON__",
    anonymous=r".*::__ANON__",
)
