<?php

return [
    'name' => 'shop',
    'env' => 'production',
    'timezone' => 'UTC',
    'providers' => [
        ...array_map(
            fn ($name) => "Illuminate\\$name\\{$name}ServiceProvider",
            ['Bus', 'Cache', 'Database', 'Filesystem', 'Pipeline', 'Queue'],
        ),
        Illuminate\Foundation\Providers\ConsoleSupportServiceProvider::class,
        Illuminate\Foundation\Providers\FoundationServiceProvider::class,
    ],
];
