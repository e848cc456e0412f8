<?php

$table = ['driver' => 'database', 'table' => 'jobs', 'queue' => 'default'];

return ['default' => 'app', 'connections' => ['app' => $table], 'failed' => ['driver' => 'null']];
