warptune_library(warptune_output
    SOURCES arithmetic.cpp constants.cpp cpp_text.cpp dispatch.cpp export.cpp guards.cpp
            heading.cpp launcher.cpp launcher_interface.cpp merge.cpp route_function.cpp selftest.cpp
            stored_source.cpp texture_handle.cpp
    USES warptune_compare warptune_source)
warptune_embed(warptune_output export_files helpers.cuh selftest_data.cuh selftest_run.cuh)
