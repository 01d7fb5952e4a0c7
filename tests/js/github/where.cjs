// Prints the path of GitHub's published description of its REST API.
console.log(JSON.stringify(require.resolve("@octokit/openapi/generated/api.github.com.json")));
