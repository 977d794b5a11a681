#pragma once
#include "drivers/driver.h"

extern const DvDriver dv_postgresql_driver;
