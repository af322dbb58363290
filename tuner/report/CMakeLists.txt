warptune_library(warptune_report SOURCES report.cpp variants_json.cpp USES warptune_program warptune_output)
target_link_libraries(warptune_report PRIVATE nlohmann_json::nlohmann_json)
# The scripts become one, in this order.
warptune_embed(warptune_report report_files
    page/page.html page/style.css page/elements.js page/quantities.js page/result.js page/findings.js
    page/progress.js page/heat_map.js page/knobs.js page/side_by_side.js page/variants.js page/table.js
    page/code.js page/program.js page/main.js)
