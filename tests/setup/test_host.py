"""What `init` finds on a host."""

import os

import pytest

from alertd.setup import host, wordpress

WORDPRESS = """<?php
// define('DB_NAME', 'commented');
/* define('DB_USER', 'commented'); */
$url = 'http://example.com/#top'; define( 'DB_NAME', 'blog' );
define("DB_USER", "wp");
define('DB_PASSWORD', 'it\\'s // "#1"');
define('DB_HOST', 'HOST');
define('WP_DEBUG_LOG', true);
"""


@pytest.fixture
def root(tmp_path):
    def make(files):
        for name, text in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(text[3:]) if text.startswith("-> ") else path.write_text(text)
        found = host.search(tmp_path)
        found.paths = {
            log.name: [str(path.relative_to(tmp_path)) for path in log.paths] for log in found.logs
        }
        return found

    return make


def test_the_logs_of_servers(root):
    found = root(
        {
            "etc/nginx/nginx.conf": "error_log /var/log/nginx/error.log;\n# error_log /old.log;",
            "etc/nginx/sites-enabled/shop": "server { error_log /var/log/shop.log warn; }",
            "var/log/nginx/error.log": "",
            "etc/php/8.4/fpm/php-fpm.conf": "error_log = /var/log/php8.4-fpm.log",
            "etc/php/8.4/fpm/pool.d/www.conf": "php_admin_value[error_log] = /var/log/www.log",
            "var/log/php8.4-fpm.log": "",
            "var/log/apache2/error.log": "of a server that has been purged",
        }
    )
    assert found.paths == {
        "nginx": ["var/log/nginx/*error*.log", "var/log/shop.log"],
        "php": ["var/log/www.log"],
        "php-fpm": ["var/log/php*-fpm.log"],
    }
    assert found.logs[-1].section.min_level.name == "WARNING"


def test_applications_with_their_logs_and_databases(root):
    found = root(
        {
            "srv/shop/current": "-> releases/2",
            "srv/shop/releases/2/storage": "-> ../../shared/storage",
            "srv/shop/releases/2/.env": "-> ../../shared/.env",
            "srv/shop/shared/storage/logs/.gitignore": "",
            "srv/shop/shared/.env": "DB_CONNECTION=mysql\nDB_DATABASE=shop\nDB_PASSWORD=secret",
            "var/www/blog/html/wp-config.php": WORDPRESS,
            "var/www/wiki/log/production.log": "",
        }
    )
    assert found.paths == {
        "shop": ["srv/shop/current/storage/logs/*.log"],
        "blog": ["var/www/blog/html/wp-content/debug.log"],
        "wiki": ["var/www/wiki/log/*.log"],
    }
    databases = [(url.name, url.password) for _, url in found.databases]
    assert databases == [("shop", "secret"), ("blog", 'it\'s // "#1"')]
    assert found.problems == []


def test_no_link_leads_out_of_an_application(root, tmp_path):
    (tmp_path / "srv/pipe").mkdir(parents=True)
    os.mkfifo(tmp_path / "srv/pipe/.env")
    found = root(
        {
            "root/.env": "DATABASE_URL=postgresql:///private",
            "root/logs/a.log": "",
            "srv/a/.env": "-> ../../root/.env",
            "srv/a/storage": "-> ../../root",
            "srv/b/.env": "APP_SECRET=1",
            "srv/b/.env.local": "-> ../../root/.env",
            "srv/c": "-> ../root",
            "srv/d/current": "-> ../../root",
            "srv/e/.env": f"DATABASE_URL=sqlite:///{tmp_path}/root/.env",
        }
    )
    assert (found.paths, found.databases, len(found.problems)) == ({}, [], 6)


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("localhost", "mysql://wp@/blog"),
        ("db.example.com:3307", "mysql://wp@db.example.com:3307/blog"),
        ("localhost:/run/db.sock", "mysql://wp@%2Frun%2Fdb.sock/blog"),
    ],
)
def test_wordpresss_ways_to_name_a_server(written, url):
    constants = wordpress.constants(WORDPRESS.replace("'HOST'", f"'{written}'"))
    assert wordpress.database(constants).without_password() == url
