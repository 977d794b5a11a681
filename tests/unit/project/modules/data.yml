texts: [007, 1.0, no, "true", "${x}"]
others: [true, false, null]
