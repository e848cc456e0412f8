<?php
// Runs one job that succeeds and one that fails, and prints the latter's id. It takes SQLite's file.

namespace App\Jobs;

use Illuminate\Config\Repository;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Foundation\Application;
use Illuminate\Queue\WorkerOptions;
use Illuminate\Support\Facades\{Facade, Schema};

require '/usr/share/php/Illuminate/autoload.php';

class Charge
{
    public function __construct(protected $card, protected $declined) {}

    public function handle()
    {
        if ($this->declined) {
            throw new \RuntimeException('Card declined');
        }
    }
}

$app = new Application(dirname($argv[1]));
$app->instance('config', new Repository([
    'database' => [
        'default' => 'app',
        'connections' => ['app' => ['driver' => 'sqlite', 'database' => $argv[1]]],
    ],
    'queue' => [
        'default' => 'database',
        'connections' => ['database' => ['driver' => 'database', 'table' => 'jobs', 'queue' => 'billing']],
        'failed' => ['driver' => 'database-uuids', 'database' => 'app', 'table' => 'failed_jobs'],
    ],
    'logging' => ['default' => 'none', 'channels' => ['none' => ['driver' => 'single', 'path' => '/dev/null']]],
]));
Facade::setFacadeApplication($app);
$app->singleton(ExceptionHandler::class, \Illuminate\Foundation\Exceptions\Handler::class);
$app->register(\Illuminate\Database\DatabaseServiceProvider::class);
$app->register(\Illuminate\Bus\BusServiceProvider::class);
$app->register(\Illuminate\Queue\QueueServiceProvider::class);

// The migrations that `artisan queue:table` and `queue:failed-table` write.
foreach (['jobs' => 'Jobs', 'failed_jobs' => 'FailedJobs'] as $table => $class) {
    if (!Schema::hasTable($table)) {
        $stub = file_get_contents("/usr/share/php/Illuminate/Queue/Console/stubs/$table.stub");
        eval(strtr($stub, ['<?php' => '', '{{table}}' => $table, '{{tableClassName}}' => $class]));
        (new ("Create{$class}Table"))->up();
    }
}

// As `artisan queue:work` does.
$app['queue']->failing(fn ($failure) => print $app['queue.failer']->log(
    $failure->connectionName, $failure->job->getQueue(), $failure->job->getRawBody(), $failure->exception
));
foreach ([false, true] as $declined) {
    $app['queue']->push(new Charge('private', $declined));
    $app['queue.worker']->runNextJob('database', 'billing', new WorkerOptions(sleep: 0));
}
