service_sources += files()
