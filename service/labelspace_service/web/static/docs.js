// The page at /docs. Swagger UI would otherwise send the document to a validator elsewhere.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#routes", deepLinking: true, validatorUrl: null });
