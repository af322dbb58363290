warptune_library(warptune_syntax
    SOURCES calls.cpp counted_loop.cpp libclang.cpp memory_model.cpp parse.cpp plain_list.cpp pointer_flow.cpp polynomial.cpp
            read_tree.cpp tree_worker.cpp variables.cpp
    USES warptune_source warptune_worker)
target_link_libraries(warptune_syntax PRIVATE nlohmann_json::nlohmann_json)
# Where ./run puts it on a system that has none.
target_compile_definitions(warptune_syntax PRIVATE
                           WARPTUNE_CONDA_LIBCLANG="${PROJECT_SOURCE_DIR}/build-libclang/lib/libclang.so.13")
