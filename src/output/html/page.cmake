# Builds the files of the HTML report into the program, with the chart library that they use.
find_path(GCT_DYGRAPHS dygraph.min.js PATH_SUFFIXES share/javascript/dygraphs
    DOC "The folder that holds dygraph.min.js and dygraph.css, of dygraphs 2.2")
find_file(GCT_DYGRAPHS_LICENCE copyright PATH_SUFFIXES share/doc/libjs-dygraphs
    DOC "The licence notice of dygraphs")
if(NOT GCT_DYGRAPHS OR NOT GCT_DYGRAPHS_LICENCE)
    message(FATAL_ERROR "The HTML report needs dygraphs: install libjs-dygraphs, "
        "or set GCT_DYGRAPHS to its folder and GCT_DYGRAPHS_LICENCE to its licence file")
endif()

# Defines the string gct_html_<name> as these files, one after the other.
function(gct_embed name)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/html_${name}.c)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
    add_custom_command(OUTPUT ${source} DEPENDS ${script} ${ARGN} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DNAME=gct_html_${name} "-DFILES=${ARGN}" -DOUTPUT=${source}
            -P ${script})
    target_sources(gctrail PRIVATE ${source})
endfunction()

set(html_scripts format data selection state dom search sections table_cells tables flame_tree flame
    chart lanes pause_lane lane_view timeline leak_charts utilisation findings
    slices narrow_tables narrow_flames narrow_survivors narrowing selection_summary main)
list(TRANSFORM html_scripts REPLACE ".+" ${CMAKE_CURRENT_LIST_DIR}/script/\\0.js)
set(html_styles page findings tables charts timeline selection media)
list(TRANSFORM html_styles REPLACE ".+" ${CMAKE_CURRENT_LIST_DIR}/style/\\0.css)
gct_embed(template ${CMAKE_CURRENT_LIST_DIR}/page.html)
gct_embed(style ${GCT_DYGRAPHS}/dygraph.css ${html_styles})
gct_embed(script ${GCT_DYGRAPHS}/dygraph.min.js ${html_scripts})
gct_embed(licence ${GCT_DYGRAPHS_LICENCE})
