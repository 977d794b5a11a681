#pragma once
#include "drivers/driver.h"

extern const DvDriver dv_duckdb_driver;
