<?php

class Charge
{
    public function handle()
    {
        echo "Charged\n";
    }
}
