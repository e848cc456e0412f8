<?php

$file = ['driver' => 'sqlite', 'database' => storage_path('app.db')];

return ['default' => 'app', 'connections' => ['app' => $file], 'migrations' => 'migrations'];
