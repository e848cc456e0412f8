"""The traces of Java and the other languages of its virtual machine."""

from alertd.text.languages.language import Language

_SAMPLES = {
    """\
Exception in thread "main" java.lang.IllegalStateException: no price
\tat com.shop.Cart.total(Cart.java:8)
\tat java.base/java.lang.Thread.run(Thread.java:840)
Caused by: java.io.IOException: Broken pipe
\tat com.shop.Prices.load(Prices.java:3) ~[shop.jar:1.0]
\t... 1 more""": "IllegalStateException: no price in Cart.total (Cart.java:8)",
    """\
org.apache.catalina.LifecycleException: Failed to start
\tat org.apache.catalina.util.LifecycleBase.start(LifecycleBase.java:8)
Caused by: java.net.BindException: Address in use
\tat java.base/sun.nio.ch.Net.bind0(Native Method)
\tat com.shop.Ports.open(Ports.java:3)""": (
        "LifecycleException: Failed to start, from BindException: Address in use"
        " in Ports.open (Ports.java:3)"
    ),
}

_MODULE = r"(?:[\w.@-]*/+)?"

LANGUAGE = Language(
    name="java",
    samples=_SAMPLES,
    extensions=("java", "kt", "kts", "scala", "groovy", "clj", "jsp"),
    frames=(
        r"""\s*at\ (?P<function>[^\s()]{1,500}+)\ ?\(
        (?P<file>[\w$ -]{1,200}+\.(?:java|kts?|scala|groovy|clj|jsp)|Native\ Method
            |Unknown\ Source|<generated>|SourceFile)
        (?::(?P<line>-?\d+))?\)""",
    ),
    crash=r"Exception\ in\ thread\ \"",
    exception=r"\ ?[a-z][\w$]*+(?:\.[a-z_][\w$]*+)++\.[A-Z][\w$]*+ (?::\s|:?$)",
    cause=r"Caused\ by:\s",
    within=r"\.\.\.\ \d+\ (?:more|common) | \#\#\#\s",
    is_logged_at_any_level=True,
    announcement=r"""Caused\ by:\  | Suppressed:\  | Exception\ in\ thread\ "[^"\n]*+"\s""",
    library_files=r"^<generated>",
    library_functions=rf"""{_MODULE} (?: reactor | okhttp3 | feign | akka | ch\.qos
        | org\.(?:springframework|apache|hibernate|postgresql|mariadb|h2|eclipse|jboss|glassfish)
        | org\.(?:jooq|mybatis|flywaydb|sqlite|quartz|thymeleaf|aspectj|codehaus|wildfly|xnio)
        | com\.(?:sun|google|fasterxml|zaxxer|mysql|mongodb|rabbitmq|microsoft|amazonaws)
        | io\.(?:netty|undertow|micrometer|grpc|lettuce|quarkus|vertx|ktor|javalin)
        | oracle\.jdbc | redis\.clients | software\.amazon | liquibase )\.""",
    platform_functions=rf"{_MODULE}(?:java|javax|jakarta|jdk|sun|kotlinx?|scala|groovy|clojure)\.",
    generated=r"\$\$[\w$/]* | (?<=[$_])\d+ | (?<=\$Proxy)\d+ | (?<=\$HibernateProxy)\$\w+",
    compiled=r"lambda\$(\w+)\$\d+",
    anonymous=r".*\.lambda\$(?:main|static|new)\$\d+",
    quoted_input=r"""(?<=For\ input\ string:\ )"[^\n]*""",
)
