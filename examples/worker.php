<?php
/* A queue worker that finishes its job before it stops. In the config:

[process.worker]
command = "php /usr/share/doc/alertd/examples/worker.php"
user = "www-data"
count = 2
memory_limit = "256M"
cpu_limit = "1h"
*/

$stopping = false;
pcntl_async_signals(true);
pcntl_signal(SIGTERM, function () use (&$stopping) {
    $stopping = true;
});

$instance = getenv('ALERTD_INSTANCE');
// Leaving after so many jobs keeps leaks small. It is started again, and that is no crash.
for ($job = 1; $job <= 1000 && !$stopping; $job++) {
    echo "Worker $instance does job $job\n";
    sleep(1);
}
echo "Worker $instance leaves\n";
