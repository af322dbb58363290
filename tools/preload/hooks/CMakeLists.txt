warptune_library(warptune_code_images SOURCES code_image.cpp loaded_objects.cpp USES warptune_code_identity)

# Objects, since nothing in the library refers to the functions that it exports.
add_library(warptune_hooks OBJECT contexts.cpp dlsym.cpp entry_points.cpp kernels.cpp launches.cpp)
target_link_libraries(warptune_hooks PUBLIC warptune_code_images)
set_target_properties(warptune_hooks PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(dlsym.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "-O2;-fno-sanitize=all;-foptimize-sibling-calls")
