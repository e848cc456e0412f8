"""Taking a message apart."""

from alertd.text.parts import parts_of


def places(thrown):
    return [(frame.file_name, frame.line, frame.function, frame.is_own) for frame in thrown.frames]


def test_a_trace_has_its_exceptions_and_what_is_said_around_them():
    parts = parts_of(
        "Payment failed\n"
        "shop.Declined: no card\n\tat shop.Pay.charge(Pay.java:4)\n"
        "Caused by: java.io.IOException: Broken pipe\n\tat java.io.File.read(File.java:9)\n"
        "\t... 1 more\nGiving up"
    )
    assert (parts.before, parts.after.strip()) == ("Payment failed\n", "Giving up")
    assert [(each.type, each.message, places(each)) for each in parts.thrown] == [
        ("shop.Declined", "no card", [("Pay.java", "4", "shop.Pay.charge", True)]),
        ("java.io.IOException", "Broken pipe", [("File.java", "9", "java.io.File.read", False)]),
    ]


def test_frames_are_innermost_first_and_in_their_functions_however_they_are_printed():
    inner_first = "no in /a.php:1\n#0 /b.php(2): f()\n#1 /c.php(3): g()"
    outer_first = "no in /a.php on line 1\nPHP   1. g() /c.php:3\nPHP   2. f() /b.php:2"
    for text in (inner_first, outer_first):
        [thrown] = parts_of(text).thrown
        assert [each[:3] for each in places(thrown)] == [
            ("a.php", "1", "f"),
            ("b.php", "2", "g"),
            ("c.php", "3", ""),
        ]


def test_without_a_trace_a_place_in_the_code_is_set_apart():
    parts = parts_of("No price in /srv/cart.inc on line 8")
    assert (parts.before, parts.place.file, parts.has_trace) == ("No price", "/srv/cart.inc", False)


def test_a_place_in_a_file_of_data_is_none_in_the_code():
    assert parts_of("No price in /srv/prices.csv on line 8").place is None


def test_no_part_has_a_value():
    parts = parts_of(
        "PDOException: Duplicate entry 'Kim' for key 'name' in /a.php:1\n#0 /b(2): A->save('Kim')"
    )
    assert parts.thrown[0].message == "Duplicate entry '***' for key 'name'"
    assert "Kim" not in str(parts)
